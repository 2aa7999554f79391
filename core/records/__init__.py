"""Building a churn table from dated records, such as subscriptions, snapshots and events.

The words of this package:

- A file's *role* is customer facts (a row for each customer or subscription), snapshots (a row for
  each customer and date) or events. A file of events is also called a *log*.
- A file's *keys* are its columns for the customer, the record's date and the leaving date.
- A *fact* is any other column that attributes are made of.
- A *part* is the recipe's description of one file: see `schema/recipe.py`.
- The *label source* is the file that says who churned.
- *Today's rows* are the customers to score, at the newest as-of date.
- A file's *look-back day* is the day on which its attributes' windows end. That is the as-of date,
  unless the file stops earlier.
"""
