[(table) (table_array_element)] @statement
(pair) @entry
(array (_) @entry)
[(integer) (float)] @number
(boolean) @boolean
(string) @expression
