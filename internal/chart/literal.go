package chart

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

const actionStart = "{{"

// CheckLiteral refuses values that a chart might run as a template. Which values reach tpl cannot be told without
// running the chart, so any call of it counts. The error names a place, and no content.
func CheckLiteral(c *helmchart.Chart, values map[string]any) error {
	place := findAction(values, "")
	if place == "" {
		return nil
	}
	if caller := findTplCaller(c); caller != "" {
		return fmt.Errorf("%s holds %q, which literalValues forbids, as %s calls tpl and might run it as a template", place, actionStart, caller)
	}
	return nil
}

// findAction returns the first place with the start of a template's action, or "".
func findAction(value any, path string) string {
	switch value := value.(type) {
	case string:
		if strings.Contains(value, actionStart) {
			return "the value " + path
		}
	case []any:
		for i, inner := range value {
			if place := findAction(inner, fmt.Sprintf("%s[%d]", path, i)); place != "" {
				return place
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if strings.Contains(key, actionStart) {
				return "a key of ." + strings.TrimPrefix(path, ".")
			}
			if place := findAction(value[key], path+"."+key); place != "" {
				return place
			}
		}
	}
	return ""
}

// findTplCaller returns a template of the chart or of a subchart that calls tpl, or "". It parses them, since the
// word is also in comments and in the names of files. One that cannot be parsed counts as a caller.
func findTplCaller(c *helmchart.Chart) string {
	for _, file := range c.Templates {
		text := string(file.Data)
		if !strings.Contains(text, "tpl") {
			continue
		}
		parser, trees := parse.New(file.Name), map[string]*parse.Tree{}
		parser.Mode = parse.SkipFuncCheck
		_, err := parser.Parse(text, "", "", trees)
		if err != nil || slices.ContainsFunc(slices.Collect(maps.Values(trees)), func(tree *parse.Tree) bool { return callsTpl(tree.Root) }) {
			return c.ChartFullPath() + "/" + file.Name
		}
	}
	for _, subchart := range c.Dependencies() {
		if caller := findTplCaller(subchart); caller != "" {
			return caller
		}
	}
	return ""
}

func callsTpl(node parse.Node) bool {
	inBranch := func(branch parse.BranchNode) bool {
		return callsTpl(branch.Pipe) || callsTpl(branch.List) || callsTpl(branch.ElseList)
	}
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return node.Ident == "tpl"
	case *parse.ListNode:
		return node != nil && slices.ContainsFunc(node.Nodes, callsTpl)
	case *parse.PipeNode:
		return node != nil && slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool { return slices.ContainsFunc(command.Args, callsTpl) })
	case *parse.ActionNode:
		return callsTpl(node.Pipe)
	case *parse.TemplateNode:
		return callsTpl(node.Pipe)
	case *parse.ChainNode:
		return callsTpl(node.Node)
	case *parse.IfNode:
		return inBranch(node.BranchNode)
	case *parse.RangeNode:
		return inBranch(node.BranchNode)
	case *parse.WithNode:
		return inBranch(node.BranchNode)
	}
	return false
}
