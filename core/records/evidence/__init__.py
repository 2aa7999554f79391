"""What the records themselves show about the meaning of their rows and columns.

A *mark* is something in a row that sets it apart: a status such as "refunded", a flag, or a filled
date such as `cancelled_at`. A parameter `marked` says which rows have the mark. An *examiner* draws
conclusions about one file, and stores them in `Columns.fields`, which become the fields of the
file's `Part` in the recipe.
"""
