package omnitemplate

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
)

const maxPatchBytes = 512 << 10

// ValidateSettings checks every document of every inline patch with Talos's and Omni's own validation.
func ValidateSettings(settings bootstrapv1.TalosSettings) error {
	for _, patch := range settings.Patches {
		if _, err := patchText(patch, nil); err != nil && !IsMissing(err) {
			return err
		}
	}
	return nil
}

// ValidateConfig checks all that one machine's OmniConfig adds to a template.
func ValidateConfig(config bootstrapv1.OmniConfigSpec, values Values) error {
	_, err := renderNode(Cluster{Values: values}, Node{Config: config})
	return err
}

// patchText returns a valid patch as YAML documents.
func patchText(patch bootstrapv1.Patch, values Values) (string, error) {
	text, err := values.content(patch.Inline, patch.ValueFrom, syntax{maxPatchBytes, validateDocuments, omnires.ValidateConfigPatch, patch.ID != ""})
	if err = cmp.Or(validateDescriptors(patch.Descriptors), err); err != nil {
		return "", fmt.Errorf("patch %s: %w", patch.Name, err)
	}
	return text, nil
}

func validateDocuments(documents [][]byte) error {
	// Omni looks for forbidden fields in the first document only.
	for i, document := range documents {
		if err := omnires.ValidateConfigPatch(document); err != nil {
			return documentError{i + 1, err}
		}
	}
	if len(documents) == 1 {
		return nil
	}
	return omnires.ValidateConfigPatch(joinDocuments(documents))
}

// objectDocuments reads JSON that is an object or a list of objects.
func objectDocuments(raw []byte) ([][]byte, error) {
	var objects []json.RawMessage
	if json.Unmarshal(raw, &objects) != nil {
		objects = []json.RawMessage{raw}
	}
	var documents [][]byte
	for _, object := range objects {
		if !bytes.HasPrefix(bytes.TrimSpace(object), []byte("{")) {
			return nil, errors.New("it must be an object, a list of objects or a string of YAML")
		}
		if isJSONPatch(object) {
			return nil, errors.New("it is an RFC 6902 patch, and Omni takes strategic merge patches only")
		}
		document, err := yaml.JSONToYAML(object)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func isJSONPatch(object []byte) bool {
	var operation struct{ Op, Path string }
	return json.Unmarshal(object, &operation) == nil && operation.Op != "" && operation.Path != ""
}

// splitDocuments keeps each document's text, comments included, and drops those with no content.
func splitDocuments(raw []byte) ([][]byte, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(raw), "\ufeff"), "\r\n", "\n")
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	var documents [][]byte
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if bytes.HasPrefix(document, []byte("---")) {
			_, document, _ = bytes.Cut(document, []byte("\n"))
		}
		if hasContent(document) {
			documents = append(documents, bytes.TrimLeft(document, "\n"))
		}
	}
}

func hasContent(document []byte) bool {
	for line := range bytes.Lines(document) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return true
		}
	}
	return false
}

func joinDocuments(documents [][]byte) []byte {
	return bytes.Join(documents, []byte("---\n"))
}
