"""What rows, labels and attributes mean, as SQL that DuckDB and PostgreSQL both run.

`build` runs it on typed copies of the files, and `sql --from-records` prints it over the tables of
a warehouse. Either one supplies the relation `cs_file{k}` for the recipe's part k, with:

- `c`, the customer, and `day`, the record's date in days since 1970;
- `stop`, the leaving day or `NEVER`, if the part has one;
- `place`, the row's number;
- `x0`, `x1`…, the columns of `Part.inputs`, with dates as days.

No name of the user's is in this SQL, and their values enter it only through `Among`.
"""
