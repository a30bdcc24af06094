package api

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// JSONOptions is how inputs and outputs are encoded. A nil slice is [], and raw
// JSON keeps its numbers, escapes and duplicate keys.
var JSONOptions = json.JoinOptions(
	json.Deterministic(true),
	jsonv1.OmitEmptyWithLegacySemantics(true),
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.PreserveRawStrings(true),
)

// Marshal encodes v with [JSONOptions].
func Marshal(v any) ([]byte, error) { return json.Marshal(v, JSONOptions) }

// Unmarshal decodes data into v with [JSONOptions].
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, JSONOptions) }
