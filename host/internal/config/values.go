package config

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/hookcell/hookcell/host/api"
	"github.com/hookcell/hookcell/host/internal/units"
)

// typedText is a value from the environment or a flag, where a list is written
// with commas.
type typedText string

// convert fits a value to its key, or says in an operator's words why it does not.
func convert(_, to reflect.Type, value any) (any, error) {
	if text, typed := value.(typedText); typed {
		if value = string(text); to.Kind() == reflect.Slice {
			return splitList(string(text)), nil
		}
	}
	from := reflect.TypeOf(value).Kind()
	switch kind := to.Kind(); {
	case to == reflect.TypeFor[time.Duration]():
		var length api.Duration
		err := length.UnmarshalText(fmt.Append(nil, value))
		return time.Duration(length), err
	case to == reflect.TypeFor[units.Bytes]() && from == reflect.String:
		var size units.Bytes
		err := size.UnmarshalText([]byte(value.(string)))
		return size, err
	case reflect.Zero(to).CanInt():
		return wholeNumber(value)
	case kind == reflect.Bool:
		truth, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return nil, fmt.Errorf("%s is not true or false", show(value))
		}
		return truth, nil
	case kind == reflect.String && from != reflect.String:
		return nil, fmt.Errorf("expected text, got %s", show(value))
	case kind == reflect.Slice && from != reflect.Slice:
		return nil, fmt.Errorf("expected a list, got %s", show(value))
	case (kind == reflect.Struct || kind == reflect.Map) && from != reflect.Map:
		return nil, fmt.Errorf("expected a section of keys, got %s", show(value))
	}
	return value, nil
}

func splitList(text string) []string {
	items := strings.Split(text, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}

// wholeNumber also takes YAML's floats, such as 2e6.
func wholeNumber(value any) (int64, error) {
	text := fmt.Sprint(value)
	if exact, err := strconv.ParseInt(text, 10, 64); err == nil {
		return exact, nil
	}
	switch number, err := strconv.ParseFloat(text, 64); {
	case err != nil || number != math.Trunc(number):
		return 0, fmt.Errorf("%s is not a whole number", show(value))
	case math.Abs(number) >= math.MaxInt64:
		return 0, fmt.Errorf("%s is too large", show(value))
	default:
		return int64(number), nil
	}
}

// show leaves out the content of a list or a section, which may hold a secret.
func show(value any) string {
	switch reflect.TypeOf(value).Kind() {
	case reflect.Map:
		return "a section of keys"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return fmt.Sprintf("%.80q", value)
	default:
		return fmt.Sprint(value)
	}
}
