"""One line of help for each control."""

C1 = (
    "The price of an error on a training row. Higher fits those rows more tightly; lower gives a "
    "steadier model."
)
C2 = "The price of using one more attribute. Higher keeps fewer, and each step changes the set."
PRICE = (
    "What an attribute must add to the validation score to be worth having. With equal costs "
    "the answer follows at once, without a new search."
)
OVERLAY = "When C1 moves, the last curve stays as a ghost. This keeps the last five."
CAP = "A hard limit on the count. It also reaches counts that no C2 gives."
SHAPE = (
    "Lines are as in the papers. Curves let a number's effect bend, and still count as one "
    "attribute. Pairs also learn what two attributes do together, for up to 12 attributes."
)
EPSILON = (
    "A training row that is missed by less than this costs nothing. It is in standard deviations "
    "of the label, with the label's own units in brackets."
)
TASK = "Whether the label says who left, or is a number to predict, such as a customer's value."
CLASS_WEIGHT = (
    "Balanced makes churners and stayers count equally. The papers use none, which often flags "
    "nobody."
)
SCALE = "Standardising puts all numbers on one footing. Without it, units decide what is cheap."
METRIC = "The validation score that suggests the count, and that the bilevel selector maximises."
RULE = (
    "Sign counts a customer on the right side. Margin, as the paper prints it, wants a score "
    "beyond ±1, and the search then aims at the share beyond the margin."
)
FOLDS = (
    "The mean over several folds flatters the winner less than one validation set, and takes that "
    "many times longer."
)
TIME_LIMIT = "After this the best set so far is kept. You can continue from there."
MAX_LEVELS = "A category's rarest values share one weight beyond this many. 0 pools nothing."
REQUIRE = "These are in every set."
FORBID = "These are in no set. The page says what that costs."
MONOTONE = (
    "As this number grows, the score never goes the other way, whatever else is true of a "
    "customer. A date grows as it gets later. The rule also binds a near copy of the number, and "
    "keeps it out of pairs. The page says what that costs."
)
COSTS = "What each attribute costs to collect. It multiplies C2, and a budget caps the total."
RECOMMENDED = (
    "Moves the controls to the model that cross-validation chooses within your rules: the fewest "
    "attributes that do about as well as any. Test rows are not used."
)
PUBLISHED = (
    "Moves the controls to the papers' own model: straight lines and the hinge, with the count "
    "that validation rows suggest."
)
BILEVEL_RECOMMENDED = (
    "Curves and the squared loss, judged over folds and at a price, with as many attributes as can "
    "be proven on a table of this size."
)
BILEVEL_PUBLISHED = (
    "The paper's formulation: straight lines and the hinge, judged on the validation rows, with no "
    "price and no cap."
)
TEST = (
    "Test rows are the honest check only while you do not tune on them, so the score hides again "
    "when the model changes."
)
KEEP = "Make this the model in use. Campaign then scores customers with it, and hands it over."
PIN = "Pinned models stand side by side on the Campaign page, until you remove them."
PROJECT = (
    "One file with the table, your choices, models and searches. It contains customer rows, so "
    "share it only as you would the table."
)
VERIFY = "Solve the same SVM again with CVXPY and Clarabel, an independent solver."
SPLIT = (
    "Training rows fit the model, validation rows guide choices, and test rows only judge the "
    "result."
)
INACTIVE_DAYS = (
    "If the label is the date of the last activity: churned means that it is more than this many "
    "days before the file's own date."
)
HORIZON = (
    "How far ahead the label looks. Rows whose window reaches into a later part or fold are left "
    "out of the earlier one."
)
WEIGHT = "A column that says how many customers each row stands for, in the fit and in every score."
AGE = "Counted in days from each file's own date, so that the model holds for later exports."
AS_OF = "The day of the export, such as 2025-06-30. Ages and inactive days count from it."
