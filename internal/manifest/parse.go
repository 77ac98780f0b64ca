package manifest

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// Parse returns the documents of one file. Empty documents are left out, and a List gives way to its items.
func Parse(name string, data []byte) ([]Document, Problems) {
	text, problems := plainText(name, data)
	var documents []Document
	aliasBudget := maxAliasBytes
	for _, c := range split(name, text) {
		parsed, found := c.parse(&aliasBudget)
		documents, problems = append(documents, parsed...), append(problems, found...)
		if aliasBudget < 0 {
			break
		}
	}
	return documents, problems
}

func (c chunk) parse(aliasBudget *int) ([]Document, Problems) {
	if len(c.text) > maxDocumentBytes {
		return nil, Problems{c.start.Errorf("the document is larger than %d MiB", maxDocumentBytes>>20)}
	}
	var root, next yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(c.text))
	if err := decoder.Decode(&root); err != nil {
		return nil, Problems{c.syntaxProblem(err)}
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, Problems{c.trailingProblem(err)}
	}
	tree := treeCheck{chunk: c, aliasBudget: aliasBudget}
	if tree.walk(root.Content[0], 1, nil); len(tree.problems) > 0 {
		return nil, tree.problems
	}
	// The tree gives positions only. Values come from kubectl's converter, for which `on` is true and 0644 is octal.
	data, err := kubeyaml.YAMLToJSON([]byte(c.text))
	if err != nil {
		return nil, Problems{c.syntaxProblem(err)}
	}
	return c.documents(root.Content[0], data), nil
}

func (c chunk) documents(node *yaml.Node, data []byte) []Document {
	if string(data) == "null" {
		return nil
	}
	document := newDocument(c, node, data)
	_, items := child(node, "items")
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if !strings.HasSuffix(document.Kind, "List") || items == nil || document.Decode(&list) != nil {
		return []Document{document}
	}
	var documents []Document
	for i, item := range list.Items {
		_, itemNode := child(items, strconv.Itoa(i))
		documents = append(documents, c.documents(itemNode, item)...)
	}
	return documents
}

var (
	yamlError     = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// The library counts lines from 0 in errors about structure, and from 1 in those about characters.
	structureError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or '.'|<document start>)`)
)

// slips are causes that the library does not name, and for which it may give the line before or after.
var slips = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`^ *\t`), "the line is indented with a tab; use spaces"},
	{regexp.MustCompile(`(^ *|[:-])\x{a0}`), "the line has a no-break space; use a plain one"},
	{regexp.MustCompile("^```"), "the line is a Markdown code fence; remove it"},
}

func (c chunk) syntaxProblem(err error) Problem {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	if structureError.MatchString(cause) {
		line++
	}
	if anchor := unknownAnchor.FindStringSubmatch(cause); anchor != nil {
		before, _, _ := strings.Cut(c.text, "*"+anchor[1])
		line, cause = strings.Count(before, "\n")+1, cause+"; an anchor reaches only to the end of its document"
	}
	if strings.Contains(cause, "exceeded max depth") {
		return c.at(line).Errorf("the document is nested more than %d levels deep", maxDepth)
	}
	lines := strings.Split(c.text, "\n")
	for n := max(line-1, 1); n <= min(line+1, len(lines)); n++ {
		for _, slip := range slips {
			if slip.pattern.MatchString(lines[n-1]) {
				return c.at(n).Errorf("invalid YAML: %s", slip.cause)
			}
		}
	}
	return c.at(min(line, len(lines))).Errorf("invalid YAML: %s", cause)
}

func (c chunk) trailingProblem(err error) Problem {
	at := c.start
	if err != nil {
		at = c.syntaxProblem(err).Position
	}
	return at.Errorf("invalid YAML: more follows the end of the document; check the indentation, or put --- between documents")
}
