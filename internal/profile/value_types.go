package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/resource"
)

// parse reads JSON of a type, or a JSON string that spells it. Its errors complete a sentence about the input.
func parse(t Type, value Value) (parsed, error) {
	text, isString := asText(value)
	switch t {
	case TypeInteger, TypeNumber:
		return parseNumber(t, strings.TrimSpace(text))
	case TypeSize:
		return parseSize(text)
	case TypeBoolean:
		if text = strings.ToLower(text); text != "true" && text != "false" {
			return parsed{}, errors.New("must be true or false")
		}
		return parsed{canonical: Value(text)}, nil
	case TypeList:
		return parseList(text, isString)
	case TypeMap:
		return parseMap(text, isString)
	default:
		if !isString {
			return parsed{}, errors.New("must be a string, in quotes if it looks like something else")
		}
		if t == TypeNetwork && text == "" {
			return parsed{}, errors.New("must be a network's name")
		}
		return parsed{canonical: encode(text), measure: float64(utf8.RuneCountInString(text)), texts: []string{text}}, nil
	}
}

func parseNumber(t Type, text string) (parsed, error) {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case t == TypeInteger && (err != nil || number != math.Trunc(number)):
		return parsed{}, errors.New("must be a whole number")
	case err != nil || math.IsNaN(number):
		return parsed{}, errors.New("must be a number")
	case math.Abs(number) > maxInteger:
		return parsed{}, fmt.Errorf("must be within ±%d", maxInteger)
	case number == 0:
		return parsed{canonical: Value("0")}, nil
	}
	return parsed{canonical: encode(number), measure: number}, nil
}

const (
	mebibyte = 1 << 20
	// maxSizeMiB has the seven digits that a variable's schema allows.
	maxSizeMiB = 9_999_999
)

var sizeSpelling = regexp.MustCompile(`^\s*([0-9]{1,7}(?:\.[0-9]{1,10})?) ?(?:([MGT]i)B?)?\s*$`)

func parseSize(text string) (parsed, error) {
	// 4G and 4GB are refused: some mean 4096 MiB by them, and Kubernetes means less.
	wrong := errors.New("must be a size in Mi, Gi or Ti, such as 4Gi, or a whole number of MiB")
	parts := sizeSpelling.FindStringSubmatch(text)
	if parts == nil || (parts[2] == "" && strings.Contains(parts[1], ".")) {
		return parsed{}, wrong
	}
	if parts[2] == "" {
		parts[2] = "Mi"
	}
	size, err := resource.ParseQuantity(parts[1] + parts[2])
	mib := size.AsApproximateFloat64() / mebibyte
	if err != nil || mib != math.Trunc(mib) {
		return parsed{}, wrong
	}
	if mib > maxSizeMiB {
		return parsed{}, fmt.Errorf("must be at most %dMi", maxSizeMiB)
	}
	return parsed{canonical: encode(resource.NewQuantity(int64(mib)*mebibyte, resource.BinarySI).String()), measure: mib}, nil
}

func parseList(text string, isString bool) (parsed, error) {
	items := []string{}
	if isString && !strings.HasPrefix(text, "[") {
		items = append(items, splitCommas(text)...)
	} else if err := json.Unmarshal([]byte(text), &items); err != nil || items == nil {
		return parsed{}, errors.New("must be a list of strings")
	}
	return parsed{canonical: encode(items), measure: float64(len(items)), texts: items}, nil
}

func parseMap(text string, isString bool) (parsed, error) {
	entries := map[string]string{}
	if isString && !strings.HasPrefix(text, "{") {
		for _, entry := range splitCommas(text) {
			key, value, found := strings.Cut(entry, "=")
			if _, repeated := entries[key]; !found || repeated {
				return parsed{}, errors.New("must be key=value pairs with commas between them, each key once")
			}
			entries[key] = value
		}
	} else if err := json.Unmarshal([]byte(text), &entries); err != nil || entries == nil {
		return parsed{}, errors.New("must be a map of strings")
	}
	return parsed{
		canonical: encode(entries), measure: float64(len(entries)),
		texts: slices.Sorted(maps.Values(entries)), keys: slices.Sorted(maps.Keys(entries)),
	}, nil
}

func splitCommas(text string) []string {
	var parts []string
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
