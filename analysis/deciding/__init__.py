"""From an observation and the signs around its mention to a verdict, by one table of named rules."""
