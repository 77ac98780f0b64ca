package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// The limits on a value, whatever its input says.
const (
	maxStringLength = 4096
	maxItems        = 100
	// maxInteger is the greatest that survives a template, where every number is a float64.
	maxInteger = 1<<53 - 1
)

// plainTextPattern leaves out what YAML would refuse or fold when Cluster API reads a rendered template.
const plainTextPattern = `^[^\x00-\x08\x0b-\x1f\x7f-\x9f\x{feff}\x{fffe}\x{ffff}]*$`

var plainText = regexp.MustCompile(plainTextPattern)

// parsed is a value of some input's type.
type parsed struct {
	canonical Value
	// measure is what min and max bound: the number itself, or a length.
	measure float64
	// texts are the strings in it, a map's keys apart.
	texts, keys []string
}

// Read returns a value in the one spelling that is stored, or an *Error that says why the input does not take it.
func (in *Input) Read(value Value) (Value, error) {
	field := "inputs." + in.Name
	if spelled := versionWithV(value); slices.Contains(displayAll(in.Enum), Display(spelled)) && !slices.Contains(displayAll(in.Enum), Display(value)) {
		value = spelled
	}
	v, err := parse(in.Type, value)
	if err != nil {
		return nil, refuse(field, nil, "%s %v, not %s", in.Name, err, brief(value))
	}
	if err := in.checkTexts(v); err != nil {
		return nil, refuse(field, nil, "%s %v", in.Name, err)
	}
	if unlisted := in.notInEnum(v); unlisted != nil {
		return nil, refuse(field, displayAll(in.Enum), "%s cannot be %s", in.Name, brief(unlisted))
	}
	if least, ok := in.bound(in.Min); ok && v.measure < least {
		return nil, refuse(field, nil, "%s must be at least %s, not %s", in.boundSubject(), Display(in.Min), in.measured(v))
	}
	if most, ok := in.bound(in.Max); ok && v.measure > most {
		return nil, refuse(field, nil, "%s must be at most %s, not %s", in.boundSubject(), Display(in.Max), in.measured(v))
	}
	return v.canonical, nil
}

func (in *Input) checkTexts(v parsed) error {
	if in.Type.isCollection() && len(v.texts) > maxItems {
		return fmt.Errorf("has more than %d entries", maxItems)
	}
	for _, text := range slices.Concat(v.texts, v.keys) {
		if utf8.RuneCountInString(text) > maxStringLength {
			return fmt.Errorf("is longer than %d characters", maxStringLength)
		}
		if !plainText.MatchString(text) {
			return errors.New("holds a control character")
		}
	}
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return fmt.Errorf("has a faulty pattern: %w", err)
	}
	for _, text := range v.texts {
		if !pattern.MatchString(text) {
			return fmt.Errorf("must match %s, which %s does not", in.Pattern, brief(encode(text)))
		}
	}
	return nil
}

func (in *Input) notInEnum(v parsed) Value {
	values := []Value{v.canonical}
	if in.Type.isCollection() {
		values = nil
		for _, text := range v.texts {
			values = append(values, encode(text))
		}
	}
	for _, value := range values {
		if len(in.Enum) > 0 && !slices.ContainsFunc(in.Enum, func(valid Value) bool { return slices.Equal(valid, value) }) {
			return value
		}
	}
	return nil
}

func (in *Input) bound(value Value) (float64, bool) {
	v, err := parse(in.Type.ofBounds(), value)
	return v.measure, err == nil
}

func (in *Input) boundSubject() string {
	if in.Type.hasLength() {
		return "the length of " + in.Name
	}
	return in.Name
}

func (in *Input) measured(v parsed) string {
	if in.Type.hasLength() {
		return strconv.Itoa(int(v.measure))
	}
	return Display(v.canonical)
}

func (t Type) isCollection() bool { return t == TypeList || t == TypeMap }

func (t Type) hasLength() bool { return t.isCollection() || t == TypeString || t == TypeNetwork }

func (t Type) ofBounds() Type {
	if t.hasLength() {
		return TypeInteger
	}
	return t
}

func (t Type) ofEnum() Type {
	if t.isCollection() {
		return TypeString
	}
	return t
}

// Display returns a value as a user would type it.
func Display(value Value) string {
	text, _ := asText(value)
	return text
}

func displayAll(values []Value) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = Display(value)
	}
	return texts
}

// brief quotes a value for a message.
func brief(value Value) string {
	text, isString := asText(value)
	if isString || !plainText.MatchString(text) {
		return fmt.Sprintf("%.60q", text)
	}
	return fmt.Sprintf("%.60s", text)
}

// asText returns the content of a JSON string, and any other JSON as it is.
func asText(value Value) (text string, isString bool) {
	if len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text, true
	}
	return string(value), false
}
