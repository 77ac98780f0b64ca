package template

import (
	"regexp"
	"strings"
)

// tokenKind is a token's name as it appears in the server's error messages.
type tokenKind string

const (
	skipped      tokenKind = ""
	endOfInput   tokenKind = "$end"
	variable     tokenKind = "VARIABLE"
	equal        tokenKind = "EQUAL"
	equalEmpty   tokenKind = "EQUAL_EMPTY"
	comma        tokenKind = "COMMA"
	openBracket  tokenKind = "OBRACKET"
	closeBracket tokenKind = "CBRACKET"
	text         tokenKind = "STRING"
	closeCDATA   tokenKind = "CCDATA"
)

type rule struct {
	kind    tokenKind
	pattern *regexp.Regexp
}

func newRule(kind tokenKind, pattern string) rule {
	re := regexp.MustCompile(`^(?:` + pattern + `)`)
	re.Longest()
	return rule{kind, re}
}

const quotedText = `"(?:[^"]|\\")*"`

var (
	// quoted tells a quoted value from a bare one that begins and ends with a quote.
	quoted = regexp.MustCompile(`^` + quotedText + `$`)

	nameRules = []rule{
		newRule(skipped, `[ \t]*#.*\n|[ \t\n]+`),
		newRule(variable, `\w+`),
		newRule(equal, `[ \t]*=[ \t]*`),
		newRule(equalEmpty, `[ \t]*=[ \t]*\n`),
		newRule(comma, `[ \t\n]*,[ \t\n]*`),
		newRule(closeBracket, `[ \t\n]*\][ \t\n]*`),
	}
	// A backslash before a quote may or may not escape it; the longest reading wins.
	valueRules = []rule{
		newRule(openBracket, `\[[ \t\n]*`),
		newRule(closeCDATA, `.*\]\]>.*`),
		newRule(text, quotedText+`|[^=#\t \n,\[\]]+`),
	}
)

// lexer cuts the text form into tokens, and drops characters that fit none.
type lexer struct {
	source     string
	start, end int
	inValue    bool
}

func (l *lexer) next() tokenKind {
	for l.end < len(l.source) {
		rules := nameRules
		if l.inValue {
			rules = valueRules
		}
		kind, length := longestMatch(rules, l.source[l.end:])
		l.start, l.end = l.end, l.end+max(length, 1)
		if kind != skipped {
			l.inValue = kind == equal
			return kind
		}
	}
	return endOfInput
}

func longestMatch(rules []rule, input string) (kind tokenKind, length int) {
	for _, r := range rules {
		if n := len(r.pattern.FindString(input)); n > length {
			kind, length = r.kind, n
		}
	}
	return kind, length
}

func (l *lexer) name() string {
	return strings.ToUpper(l.source[l.start:l.end])
}

func (l *lexer) value() string {
	value := l.source[l.start:l.end]
	if quoted.MatchString(value) {
		value = value[1 : len(value)-1]
	}
	return stored(strings.ReplaceAll(value, `\"`, `"`))
}
