package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// outputFormat is the value of --output.
type outputFormat string

const (
	textOutput outputFormat = "text"
	wideOutput outputFormat = "wide"
	jsonOutput outputFormat = "json"
	yamlOutput outputFormat = "yaml"
)

// isData tells a format for programs from one for people.
func (f outputFormat) isData() bool { return f == jsonOutput || f == yamlOutput }

type outputFlag struct {
	format  outputFormat
	choices []string
}

func (f *outputFlag) String() string { return string(f.format) }
func (f *outputFlag) Type() string   { return "format" }

func (f *outputFlag) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return errors.New("choose " + oneOf(f.choices))
	}
	f.format = outputFormat(value)
	return nil
}

// addOutputFlag offers text, json and the formats given.
func addOutputFlag(cmd *cobra.Command, more ...outputFormat) *outputFormat {
	flag := &outputFlag{format: textOutput}
	for _, format := range []outputFormat{textOutput, wideOutput, jsonOutput, yamlOutput} {
		if format == textOutput || format == jsonOutput || slices.Contains(more, format) {
			flag.choices = append(flag.choices, string(format))
		}
	}
	cmd.Flags().VarP(flag, "output", "o", oneOf(flag.choices))
	completeFlag(cmd, "output", cobra.FixedCompletions(flag.choices, cobra.ShellCompDirectiveNoFileComp))
	return &flag.format
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

// oneOf returns "a, b or c".
func oneOf(choices []string) string {
	if len(choices) < 2 {
		return strings.Join(choices, "")
	}
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

func printf(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintf(cmd.OutOrStdout(), format, args...)
	return err
}

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printData prints YAML if that is the format, and else JSON.
func printData(cmd *cobra.Command, format outputFormat, value any) error {
	if format != yamlOutput {
		return printJSON(cmd, value)
	}
	text, err := yaml.Marshal(value)
	if err != nil {
		return err
	}
	return printf(cmd, "%s", text)
}
