package serviceplan

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// declaration is an APIParameter with its texts parsed.
type declaration struct {
	*addonsv1.APIParameter
	path     *field.Path
	pattern  *regexp.Regexp
	options  []any
	fallback any
}

func (c *compiler) declaration(spec *addonsv1.APIParameter, path *field.Path) *declaration {
	d := &declaration{APIParameter: spec, path: path}
	written := func(text string, at *field.Path) any {
		value, err := convertWritten(spec.Type, text)
		if err != nil {
			c.fail(at, "%v", err)
		}
		return value
	}
	if spec.Type.Confidential() && (spec.DefaultValue != nil || len(spec.Options)+len(spec.LabeledOptions) > 0) {
		c.fail(path, "a %s has no defaultValue or options", spec.Type)
	}
	if spec.DefaultValue != nil {
		d.fallback = written(*spec.DefaultValue, path.Child("defaultValue"))
	}
	for i, option := range spec.Options {
		d.options = append(d.options, written(option, path.Child("options").Index(i)))
	}
	for _, label := range sortedKeys(spec.LabeledOptions) {
		d.options = append(d.options, written(string(spec.LabeledOptions[label]), path.Child("labeledOptions").Key(label)))
	}
	if spec.Regex != "" && !c.exhausted() {
		d.pattern = c.pattern(spec.Regex, path.Child("regex"))
	}
	c.checkLimits(d)
	return d
}

// pattern compiles a regex. That counts as expansion, since .{1000} becomes a thousand steps.
func (c *compiler) pattern(source string, path *field.Path) *regexp.Regexp {
	pattern, err := regexp.Compile(source)
	if err != nil {
		c.fail(path, "%v; the syntax is RE2, which has no look-ahead", err)
		return nil
	}
	// These are the steps that have just succeeded, but a Regexp does not tell its size.
	parsed, _ := syntax.Parse(source, syntax.Perl)
	program, _ := syntax.Compile(parsed.Simplify())
	c.expand(path, len(program.Inst)*regexStepBytes)
	// The longest match is the whole text if any is.
	pattern.Longest()
	return pattern
}

// IsNumber reports whether min and max apply to a type.
func IsNumber(kind addonsv1.ParameterType) bool {
	return kind == addonsv1.ParameterFloat64 || kind == addonsv1.ParameterInteger
}

// IsText reports whether minLength, maxLength and regex apply to a type.
func IsText(kind addonsv1.ParameterType) bool {
	return kind.Confidential() || kind == addonsv1.ParameterString || kind == addonsv1.ParameterBytes || kind == addonsv1.ParameterResource
}

// checkLimits refuses a rule that would never be applied, since the author relies on it.
func (c *compiler) checkLimits(d *declaration) {
	limits, at := d.Limits, d.path.Child("limits")
	if !IsNumber(d.Type) && (limits.Min != nil || limits.Max != nil) {
		c.fail(at, "min and max are for numbers, not for a %s", d.Type)
	}
	if !IsText(d.Type) && (limits.MinLength != nil || limits.MaxLength != nil || d.Regex != "") {
		c.fail(d.path, "minLength, maxLength and regex are for text, not for a %s", d.Type)
	}
	if limits.Min != nil && limits.Max != nil && *limits.Min > *limits.Max {
		c.fail(at, "min is greater than max")
	}
	if limits.MinLength != nil && limits.MaxLength != nil && *limits.MinLength > *limits.MaxLength {
		c.fail(at, "minLength is greater than maxLength")
	}
}

// check applies the rules to a converted value. No error quotes the value.
func (d *declaration) check(value any) error {
	if len(d.options) > 0 && !slices.ContainsFunc(d.options, func(option any) bool { return reflect.DeepEqual(option, value) }) {
		options := make([]string, len(d.options))
		for i, option := range d.options {
			options[i] = show(option)
		}
		return errors.New("must be one of " + list(options))
	}
	switch value := value.(type) {
	case int64:
		return d.checkNumber(float64(value))
	case float64:
		return d.checkNumber(value)
	case string:
		return d.checkText(value)
	}
	return nil
}

func (d *declaration) checkNumber(number float64) error {
	if least := d.Limits.Min; least != nil && number < *least {
		return errors.New("must be at least " + expr.Format(*least))
	}
	if most := d.Limits.Max; most != nil && number > *most {
		return errors.New("must be at most " + expr.Format(*most))
	}
	return nil
}

func (d *declaration) checkText(text string) error {
	length, unit := utf8.RuneCountInString(text), "characters"
	if d.Type == addonsv1.ParameterBytes {
		data, _ := base64.StdEncoding.DecodeString(text)
		length, unit = len(data), "bytes"
	}
	if least := d.Limits.MinLength; least != nil && length < int(*least) {
		return fmt.Errorf("must have at least %d %s", *least, unit)
	}
	if most := d.Limits.MaxLength; most != nil && length > int(*most) {
		return fmt.Errorf("must have at most %d %s", *most, unit)
	}
	if d.pattern != nil && !slices.Equal(d.pattern.FindStringIndex(text), []int{0, len(text)}) {
		return fmt.Errorf("must match %s as a whole", d.Regex)
	}
	return nil
}
