package chart

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	kubejson "sigs.k8s.io/json"

	"github.com/omnebula/omnebula/internal/manifest"
)

// Layer is one source of values.
type Layer struct {
	// Name says in a message where the data is from.
	Name string
	// Data is a YAML mapping, or with Path any text.
	Data []byte
	// Path is where the text goes: keys joined by dots, with a backslash before a dot that is part of a key.
	Path string
	// Secret keeps the data out of messages.
	Secret bool
}

// Values are merged layers.
type Values struct {
	// Tree is shared, and must not be changed.
	Tree map[string]any

	secrets []string
}

// MergeValues lays each layer over those before it, as Helm does with several values files.
func MergeValues(layers ...Layer) (Values, error) {
	values := Values{Tree: map[string]any{}}
	size := 0
	for _, layer := range layers {
		if size += len(layer.Data); size > maxValuesBytes {
			return Values{}, fmt.Errorf("with %s, the values are larger than the limit of %d MiB", layer.Name, maxValuesBytes>>20)
		}
		trees, err := layer.parse()
		if err != nil {
			return Values{}, err
		}
		for _, tree := range trees {
			values.Tree = loader.MergeMaps(values.Tree, tree)
			if layer.Secret {
				values.noteSecrets(tree)
			}
		}
	}
	return values, nil
}

// quoted matches where the YAML parser repeats its input.
var quoted = regexp.MustCompile("(?s)['\"`].*['\"`]")

func (l Layer) parse() ([]map[string]any, error) {
	if l.Path != "" {
		tree, err := l.atPath()
		return []map[string]any{tree}, err
	}
	if json.Valid(l.Data) {
		return l.parseJSON()
	}
	documents, problems := manifest.Parse(l.Name, l.Data)
	if problems = problems.Errors().Sorted(); len(problems) > 0 {
		cause := problems[0].Message
		if l.Secret {
			cause = quoted.ReplaceAllString(cause, hidden)
		}
		return nil, fmt.Errorf("%s, line %d: %s", l.Name, problems[0].Position.Line, cause)
	}
	trees := make([]map[string]any, len(documents))
	for i, document := range documents {
		if document.Decode(&trees[i]) != nil {
			return nil, l.notAMapping()
		}
		asHelmNumbers(trees[i])
	}
	return trees, nil
}

// parseJSON keeps the characters that YAML would refuse, or take for line ends.
func (l Layer) parseJSON() ([]map[string]any, error) {
	if err := checkJSON(l.Name, l.Data); err != nil {
		return nil, err
	}
	var tree map[string]any
	if kubejson.UnmarshalCaseSensitivePreserveInts(l.Data, &tree) != nil {
		return nil, l.notAMapping()
	}
	asHelmNumbers(tree)
	return []map[string]any{tree}, nil
}

func (l Layer) notAMapping() error {
	return fmt.Errorf("%s is not a YAML mapping; for a single value, set targetPath", l.Name)
}

var (
	pathKey = regexp.MustCompile(`(?s)(?:[^.\\]|\\.)+`)
	escaped = regexp.MustCompile(`(?s)\\(.)`)
)

func (l Layer) atPath() (map[string]any, error) {
	keys := pathKey.FindAllString(l.Path, -1)
	switch {
	case len(keys) == 0:
		return nil, fmt.Errorf("the targetPath of %s names no key", l.Name)
	case len(keys) >= maxDepth:
		return nil, tooDeep("the targetPath of " + l.Name)
	case !utf8.Valid(l.Data):
		return nil, fmt.Errorf("%s is not UTF-8 text", l.Name)
	}
	var value any = string(l.Data)
	var tree map[string]any
	for _, key := range slices.Backward(keys) {
		tree = map[string]any{escaped.ReplaceAllString(key, "$1"): value}
		value = tree
	}
	return tree, nil
}

// asHelmNumbers makes integers floats, as in Helm's values files, since charts test for that type. Large ones stay:
// a template would print the float as 1e+06.
func asHelmNumbers(value any) any {
	const firstWithExponent = 1_000_000
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = asHelmNumbers(inner)
		}
	case []any:
		for i, inner := range value {
			value[i] = asHelmNumbers(inner)
		}
	case int64:
		if -firstWithExponent < value && value < firstWithExponent {
			return float64(value)
		}
	}
	return value
}
