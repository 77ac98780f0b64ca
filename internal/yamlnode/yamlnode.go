// Package yamlnode is for editing YAML in a way that keeps its comments and the order of its keys.
package yamlnode

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// Field returns a mapping's value, or an empty node if the key is absent. It follows no alias.
func Field(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// Encode writes documents as one file.
func Encode(documents []*yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}
