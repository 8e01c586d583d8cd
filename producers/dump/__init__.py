"""Historical reviews, from files as their publishers and spreadsheets save them.

`files` opens a file, `layouts` parses it, `columns` says what is what, `rows` and `times` read
the cells, `identity` gives ids and drops copies, and `order` sorts. `reader` calls them in turn,
and `apart` has it do so in a second process.
"""
