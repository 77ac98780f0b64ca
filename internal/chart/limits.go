package chart

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxIndexBytes    = 64 << 20
	maxParsedBytes   = 4 << 20 // of an index: its tree takes many times the text's memory
	maxManifestBytes = 1 << 20 // of an OCI manifest
	maxArchiveBytes  = 16 << 20
	maxUnpackedBytes = 64 << 20
	maxFileBytes     = 5 << 20
	maxFiles         = 10000
	maxSubchartDepth = 8
	maxValuesBytes   = 1 << 20
	maxAliasBytes    = 4 << 20
	maxDepth         = 100
)

// refusal is a fault in what a repository serves. Asking again soon will not help.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func tooLarge(what string, limit int64) error {
	return refusef("%s is larger than the limit of %d MiB", what, limit>>20)
}

func tooDeep(what string) error {
	return refusef("%s is nested deeper than the limit of %d levels", what, maxDepth)
}

func readAtMost(r io.Reader, what string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(what, limit)
	}
	return data, err
}

// checkYAML applies the limits to a file that Helm will read. It is no stricter than Helm in anything else:
// published charts have duplicate keys. What aliases expand to is taken from aliasBudget.
func checkYAML(what string, data []byte, aliasBudget *int) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
			return tooDeep(what)
		case err != nil:
			return refusef("%s: %w", what, err)
		}
		if err := checkNode(what, &document, 0, false, aliasBudget); err != nil {
			return err
		}
	}
}

func checkNode(what string, node *yaml.Node, depth int, aliased bool, aliasBudget *int) error {
	if depth > maxDepth {
		return tooDeep(what)
	}
	if aliased {
		const nodeCost = 16
		if *aliasBudget -= nodeCost + len(node.Value); *aliasBudget < 0 {
			return tooLarge("what the aliases of "+what+" expand to", maxAliasBytes)
		}
	}
	if node.Kind == yaml.AliasNode {
		return checkNode(what, node.Alias, depth, true, aliasBudget)
	}
	for _, inner := range node.Content {
		if err := checkNode(what, inner, depth+1, aliased, aliasBudget); err != nil {
			return err
		}
	}
	return nil
}

// checkJSON leaves faults of syntax to whoever reads the text next.
func checkJSON(what string, data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	depth := 0
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth > maxDepth {
				return tooDeep(what)
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	return nil
}
