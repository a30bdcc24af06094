package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// ReadFile reads a UTF-8 file without its byte order mark.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

// DecodeYAML decodes one YAML document into v by its yaml tags. An unknown key
// or a second document is an error; an empty document leaves v as it is.
func DecodeYAML(data []byte, v any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(v); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for {
		var rest any
		switch err := decoder.Decode(&rest); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case rest != nil:
			return errors.New("the file holds several YAML documents: remove the --- between them")
		}
	}
}
