[(block_mapping_pair) (block_sequence_item) (flow_pair)] @entry
(flow_sequence (flow_node) @entry)
[(integer_scalar) (float_scalar)] @number
(_ value: (flow_node (plain_scalar (boolean_scalar) @boolean)))
[(string_scalar) (double_quote_scalar) (single_quote_scalar) (block_scalar)] @expression
