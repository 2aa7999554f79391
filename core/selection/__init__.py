"""Methods that choose attributes.

Words that the whole package uses:

- A *set* is a set of attributes, and its *count* is their number.
- An *incumbent* is a best set found so far. A set is *settled* once it is shown to beat none.
- *Units* are costs as whole numbers, as `Rules` explains. Costs are *even* if all attributes cost
  the same, and a set's units are then its count.
- A *capacity* is an upper limit on a set's units.
- A *work unit* is something else: one slice of a search, which `search/engine.py` describes.
"""
