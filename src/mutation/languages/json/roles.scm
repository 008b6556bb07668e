(object (pair) @entry)
(array (_) @entry)
(number) @number
[(true) (false)] @boolean
(pair value: (string) @expression)
(array (string) @expression)
