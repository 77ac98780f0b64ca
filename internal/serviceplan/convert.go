package serviceplan

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

var errParameterTooLarge = fmt.Errorf("the value is larger than %d KiB", maxParameterBytes>>10)

// decode reads JSON within limits. Whole numbers become int64, as in an unstructured object.
func decode(data []byte, maxBytes, maxDepth int) (any, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the value is larger than %d KiB", maxBytes>>10)
	}
	var value any
	err := utiljson.Unmarshal(data, &value)
	if depth(value) > maxDepth || err != nil && strings.Contains(err.Error(), "exceeded max depth") {
		return nil, fmt.Errorf("the value is nested more than %d levels deep", maxDepth)
	}
	if err != nil {
		return nil, errors.New("the value is not valid JSON")
	}
	return normalize(value), nil
}

// normalize makes 1.0 the same as 1, which it becomes in a record anyway.
func normalize(value any) any {
	switch value := value.(type) {
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return int64(value)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = normalize(member)
		}
	case []any:
		for i, item := range value {
			value[i] = normalize(item)
		}
	}
	return value
}

func decodeParameter(data []byte) (any, error) {
	return decode(data, maxParameterBytes, maxParameterDepth)
}

// convertWritten reads a default or an option, which is text whatever the type.
func convertWritten(kind addonsv1.ParameterType, text string) (any, error) {
	if value, err := decodeParameter([]byte(text)); kind == addonsv1.ParameterAny && err == nil {
		return value, nil
	}
	return convert(kind, text)
}

// convert returns a value in the one form that its type has, so that equal values compare equal.
// Text may stand for a number, a Boolean or JSON. Nothing stands for text: a 0123 that YAML made 83 cannot be undone.
func convert(kind addonsv1.ParameterType, given any) (any, error) {
	text, isText := given.(string)
	switch {
	case kind == addonsv1.ParameterAny:
		return given, nil
	case IsText(kind) && !isText:
		return nil, fmt.Errorf("must be text, not %s; put it in quotes", describe(given))
	case IsText(kind):
		return convertText(kind, text)
	case isText:
		var err error
		if given, err = decodeParameter([]byte(text)); err != nil && kind == addonsv1.ParameterJSON {
			return nil, err
		}
	}
	switch kind {
	case addonsv1.ParameterBoolean:
		if _, ok := given.(bool); !ok {
			return nil, errors.New("must be true or false")
		}
	case addonsv1.ParameterJSON:
		if depth(given) == 0 {
			return nil, errors.New("must be an object or a list")
		}
	case addonsv1.ParameterFloat64, addonsv1.ParameterInteger:
		return convertNumber(kind, given)
	default:
		return nil, fmt.Errorf("the type %q is not known", kind)
	}
	return given, nil
}

func convertText(kind addonsv1.ParameterType, text string) (any, error) {
	switch {
	case len(text) > maxParameterBytes:
		return nil, errParameterTooLarge
	case !utf8.ValidString(text):
		return nil, errors.New("must be UTF-8")
	case kind == addonsv1.ParameterPassword && text == "":
		return nil, errors.New("must not be empty")
	case kind == addonsv1.ParameterResource && len(validation.IsDNS1123Subdomain(text)) > 0:
		return nil, errors.New("must be the name of a ServiceInstance")
	case kind == addonsv1.ParameterBytes:
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return nil, errors.New("must be base64")
		}
		return base64.StdEncoding.EncodeToString(data), nil
	}
	return text, nil
}

func convertNumber(kind addonsv1.ParameterType, given any) (any, error) {
	switch number := given.(type) {
	case int64:
		return number, nil
	case float64:
		if kind == addonsv1.ParameterFloat64 {
			return number, nil
		}
		return nil, errors.New("must be a whole number of at most 64 bits")
	}
	return nil, errors.New("must be a number")
}

func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "a Boolean"
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	}
	return "a number"
}
