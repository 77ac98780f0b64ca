package cli

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// dryRunMode is the value of --dry-run, in kubectl's words.
type dryRunMode string

const (
	noDryRun dryRunMode = "none"
	// clientDryRun only reads, so it needs no right to make the change.
	clientDryRun dryRunMode = "client"
	// serverDryRun has the API server try the change too.
	serverDryRun dryRunMode = "server"
)

func (m *dryRunMode) String() string { return string(*m) }
func (m *dryRunMode) Type() string   { return "mode" }
func (m *dryRunMode) chosen() bool   { return *m != noDryRun }

func (m *dryRunMode) Set(value string) error {
	if *m = dryRunMode(value); *m != noDryRun && *m != clientDryRun && *m != serverDryRun {
		return errors.New("give no value, or client, server or none")
	}
	return nil
}

func addDryRunFlag(cmd *cobra.Command) *dryRunMode {
	mode := new(noDryRun)
	cmd.Flags().VarPF(mode, "dry-run", "", "change nothing, and print the manifests; client needs no right to write").NoOptDefVal = string(serverDryRun)
	completeFlag(cmd, "dry-run", cobra.FixedCompletions([]string{string(clientDryRun), string(serverDryRun), string(noDryRun)}, cobra.ShellCompDirectiveNoFileComp))
	return mode
}

// printDryRun puts nothing but the manifests on standard output.
func printDryRun(cmd *cobra.Command, manifests string, format outputFormat) error {
	cmd.PrintErrln("This was a dry run: nothing was changed.")
	if format != jsonOutput {
		return printf(cmd, "%s", manifests)
	}
	objects := []json.RawMessage{}
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object json.RawMessage
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		objects = append(objects, object)
	}
	if len(objects) == 1 {
		return printJSON(cmd, objects[0])
	}
	return printJSON(cmd, struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}{"v1", "List", objects})
}
