package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/yamlnode"
)

// Files is the content of a cluster's two files.
type Files struct {
	Cluster, Secrets []byte
}

// Render fills in the template, and checks the result as `validate` would. An empty namespace is left out.
func (f *Flavor) Render(ctx context.Context, values map[string]string, namespace string) (Files, error) {
	files, err := f.fill(values, namespace)
	if err != nil {
		return Files{}, err
	}
	documents, problems := manifest.Parse("", slices.Concat(files.Secrets, []byte("---\n"), files.Cluster))
	checked, err := offline.Load(ctx, documents, offline.Options{Namespace: "default"})
	if err != nil {
		return Files{}, err
	}
	var causes []string
	for _, problem := range append(problems, checked.Problems...).Errors().Sorted() {
		causes = append(causes, problem.Message)
	}
	if len(causes) > 0 {
		return Files{}, fmt.Errorf("the cluster would be invalid, so nothing was written:\n  %s", strings.Join(causes, "\n  "))
	}
	return files, nil
}

// fill lets placeholders stand for users' text until the YAML is parsed, so that no character of it can have a meaning.
func (f *Flavor) fill(values map[string]string, namespace string) (Files, error) {
	substitutes, restore, err := f.placeholders(values)
	if err != nil {
		return Files{}, err
	}
	text, err := yamlprocessor.NewSimpleProcessor().Process(withoutPreface(f.text), func(name string) (string, error) {
		if value, found := substitutes[name]; found {
			return value, nil
		}
		return "", os.ErrNotExist
	})
	if err != nil {
		return Files{}, err
	}
	var secrets, others []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Files{}, err
		}
		object := document.Content[0]
		restoreText(object, restore)
		if metadata := yamlnode.Field(object, "metadata"); namespace != "" {
			metadata.Content = slices.Insert(metadata.Content, 2, &yaml.Node{Kind: yaml.ScalarNode, Value: "namespace"},
				&yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: namespace})
		}
		if yamlnode.Field(object, "kind").Value == "Secret" {
			secrets = append(secrets, &document)
		} else {
			others = append(others, &document)
		}
	}
	var files Files
	if files.Secrets, err = encode("# Credentials. Keep this file out of version control.\n", secrets); err == nil {
		files.Cluster, err = encode("# Written by `omnebula init`, and yours to edit. The Secrets are in a file of their own, beside this one.\n", others)
	}
	return files, err
}

// placeholders returns what to give the template for each variable, and what turns that back into the values.
func (f *Flavor) placeholders(values map[string]string) (map[string]string, *strings.Replacer, error) {
	substitutes := map[string]string{}
	var pairs []string
	for _, v := range Variables {
		if !f.Uses(v) {
			continue
		}
		value, err := v.Clean(values[v.Name])
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", v.Name, err)
		}
		parts := []string{cmp.Or(value, v.Suggested)}
		switch {
		case parts[0] == "":
			continue
		case v.Kind == Number:
			substitutes[v.Name] = parts[0]
			continue
		case v.Kind == List:
			parts = strings.Split(value, ",")
		}
		for i, part := range parts {
			parts[i] = fmt.Sprintf("placeholder%dx", len(pairs))
			pairs = append(pairs, parts[i], part)
		}
		substitutes[v.Name] = strings.Join(parts, ",")
	}
	return substitutes, strings.NewReplacer(pairs...), nil
}

// withoutPreface drops the comment about the template's variables.
func withoutPreface(text []byte) []byte {
	for bytes.HasPrefix(text, []byte("#")) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text
}

func restoreText(node *yaml.Node, restore *strings.Replacer) {
	if value := restore.Replace(node.Value); value != node.Value || node.Style == yaml.LiteralStyle {
		node.Value, node.Tag, node.Style = value, "!!str", yaml.DoubleQuotedStyle
	}
	for _, inner := range node.Content {
		restoreText(inner, restore)
	}
}

func encode(header string, documents []*yaml.Node) ([]byte, error) {
	data, err := yamlnode.Encode(documents)
	return append([]byte(header), data...), err
}
