package chart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	byteOrderMark = "\ufeff"
	indexFile     = "index.yaml"
)

// indexEntry is one version of a chart in a repository's index.
type indexEntry struct {
	Version string
	Digest  string
	URLs    []string
}

// findInIndex returns a version's entry. As for Helm, a leading v makes no difference unless both forms are there.
func findInIndex(index []byte, name, version string) (indexEntry, error) {
	entries, err := readIndex(bytes.TrimPrefix(index, []byte(byteOrderMark)), name, strings.TrimPrefix(version, "v"))
	if err != nil {
		return indexEntry{}, err
	}
	var found indexEntry
	for _, entry := range entries {
		if len(entry.URLs) == 0 {
			continue
		}
		if entry.Version == version {
			return entry, nil
		}
		if sameVersion(entry.Version, version) {
			found = entry
		}
	}
	if found.Version == "" {
		return found, fmt.Errorf("%s does not list it; check the name and the version", indexFile)
	}
	return found, nil
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }

// errNoIndex does not quote what was served: the URL may be that of any server that the manager can reach.
var errNoIndex = refusef("%s is not the index of a chart repository", indexFile)

func readIndex(index []byte, name, version string) ([]indexEntry, error) {
	if json.Valid(index) {
		return readJSONIndex(index, name)
	}
	if len(index) > maxParsedBytes {
		if index = excerpt(index, name, version); index == nil || len(index) > maxParsedBytes {
			return nil, tooLarge(indexFile+", which is not laid out as Helm writes it,", maxParsedBytes)
		}
	}
	var document yaml.Node
	if err := yaml.Unmarshal(index, &document); err != nil {
		if strings.Contains(err.Error(), "exceeded max depth") {
			return nil, tooDeep(indexFile)
		}
		return nil, errNoIndex
	}
	aliasBudget := maxAliasBytes
	if err := checkNode(indexFile, &document, 0, false, &aliasBudget); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return nil, errNoIndex
	}
	charts := field(document.Content[0], "entries")
	if charts == nil {
		return nil, errNoIndex
	}
	var entries []indexEntry
	if versions := field(charts, name); versions != nil && versions.Decode(&entries) != nil {
		return nil, errNoIndex
	}
	return entries, nil
}

func field(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i+1]
		}
	}
	return nil
}

func readJSONIndex(index []byte, name string) ([]indexEntry, error) {
	var parsed struct{ Entries map[string]json.RawMessage }
	if json.Unmarshal(index, &parsed) != nil || parsed.Entries == nil {
		return nil, errNoIndex
	}
	versions := parsed.Entries[name]
	if len(versions) > 2*maxParsedBytes {
		return nil, tooLarge("the chart's part of "+indexFile, 2*maxParsedBytes)
	}
	var entries []indexEntry
	if versions != nil && json.Unmarshal(versions, &entries) != nil {
		return nil, errNoIndex
	}
	return entries, nil
}

// excerpt cuts a large index in block style down to those of one chart's entries that mention a version.
// It returns nil for an index in another style.
func excerpt(index []byte, name, version string) []byte {
	var (
		kept, item              []byte
		inEntries, inChart      bool
		chartIndent, itemIndent = -1, -1
	)
	endItem := func() {
		if bytes.Contains(item, []byte(version)) {
			kept = append(kept, item...)
		}
		item = item[:0]
	}
	for line := range bytes.Lines(index) {
		text := bytes.TrimSpace(line)
		if len(text) == 0 || text[0] == '#' {
			continue
		}
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		startsItem := text[0] == '-' && (len(text) == 1 || text[1] == ' ')
		switch {
		case indent == 0:
			inChart = false
			if inEntries = string(text) == "entries:"; inEntries {
				kept = append(kept, line...)
			}
		case inEntries && !startsItem && (chartIndent < 0 || indent == chartIndent):
			chartIndent = indent
			if inChart = string(bytes.Trim(text, `"':`)) == name; inChart {
				kept = append(kept, line...)
			}
		case inChart:
			if startsItem && (itemIndent < 0 || indent == itemIndent) {
				itemIndent = indent
				endItem()
			}
			item = append(item, line...)
		}
	}
	endItem()
	return kept
}
