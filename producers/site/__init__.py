"""A site's Kafka messages as events, whatever its producers write.

`values` decodes the bytes, with schemas from the `registry`; `debezium` unwraps the row; `fields`
says what is what in it, and `where` whether it is wanted. `reader` calls them in turn.
"""
