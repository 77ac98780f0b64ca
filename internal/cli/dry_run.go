package cli

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// dryRunFlag also takes kubectl's values. The API server is asked in either case, since the families are there.
type dryRunFlag bool

func (f *dryRunFlag) String() string   { return strconv.FormatBool(bool(*f)) }
func (f *dryRunFlag) Type() string     { return "bool" }
func (f *dryRunFlag) IsBoolFlag() bool { return true }

func (f *dryRunFlag) Set(value string) error {
	switch value {
	case "true", "client", "server":
		*f = true
	case "false", "none":
		*f = false
	default:
		return errors.New("give no value, or client, server or none")
	}
	return nil
}

func addDryRunFlag(cmd *cobra.Command) *bool {
	dryRun := new(bool)
	cmd.Flags().VarPF((*dryRunFlag)(dryRun), "dry-run", "", "change nothing: say what would happen, and print the manifests").NoOptDefVal = "true"
	return dryRun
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
