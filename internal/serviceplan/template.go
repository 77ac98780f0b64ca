package serviceplan

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// template is a manifest in which a plain word stands for each expression, so that it parses as YAML.
type template struct {
	text  string
	word  *regexp.Regexp
	spans []expr.Span
	// unquoted holds the words that are a whole scalar without quotes.
	unquoted map[string]bool
}

func newTemplate(source string) *template {
	// No text holds its own digest.
	digest := sha256.Sum256([]byte(source))
	prefix := fmt.Sprintf("x%x", digest[:8])
	t := &template{word: regexp.MustCompile(prefix + `n([0-9]+)x`), unquoted: map[string]bool{}}
	var text strings.Builder
	for span := range expr.Split(source) {
		if span.Plain() {
			text.WriteString(span.Source)
			continue
		}
		// A faulty expression counts only if its word is met again, and so not in a comment.
		fmt.Fprintf(&text, "%sn%dx", prefix, len(t.spans))
		t.spans = append(t.spans, span)
	}
	t.text = text.String()
	return t
}

// noteQuoting reads the styles of a document that is known to parse.
func (t *template) noteQuoting(document string) error {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(document), &root); err != nil {
		return err
	}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && node.Style == 0 && t.word.MatchString(node.Value) {
			t.unquoted[node.Value] = true
		}
		for _, inner := range node.Content {
			visit(inner)
		}
	}
	visit(&root)
	return nil
}

func (t *template) span(number string) expr.Span {
	index, _ := strconv.Atoi(number)
	return t.spans[index]
}

// read is the reader for the template's strings.
func (t *template) read(source string) (text expr.Text, typed bool, err error) {
	done := 0
	plain := func(end int) {
		if end > done {
			text = append(text, expr.Literal{Value: source[done:end]})
		}
	}
	for _, at := range t.word.FindAllStringSubmatchIndex(source, -1) {
		span := t.span(source[at[2]:at[3]])
		if span.Err != nil {
			return nil, false, span.Err
		}
		plain(at[0])
		text, done = append(text, span.Expr), at[1]
	}
	plain(len(source))
	return text, t.unquoted[source], nil
}

// restore puts the expressions back into a text that quotes the template.
func (t *template) restore(text string) string {
	return t.word.ReplaceAllStringFunc(text, func(word string) string {
		span := t.span(t.word.FindStringSubmatch(word)[1])
		if span.Expr == nil {
			return span.Source
		}
		return "{{ " + span.Expr.String() + " }}"
	})
}
