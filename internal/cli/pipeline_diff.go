package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/omni"
)

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff -f FILE|DIR|-",
		Short: "Say what manifests would change in Omni, and which machines would reboot or be replaced",
		Long: `Compare manifests with Omni, which is only read. No management cluster is needed.

Omni is reached through the OmniConnection and its Secret if both are in the manifests, and otherwise through
OMNI_ENDPOINT, OMNI_SERVICE_ACCOUNT_KEY and OMNI_CA_BASE64.

Exit code: 0 the same, 1 different, 2 invalid, refused or could not compare.`,
		Example: "  omnebula diff -f clusters/prod",
	}
	showSecrets, format := addShowSecretsFlag(cmd), addOutputFlag(cmd)
	return pipelineCommand(cmd, true, func(flags *manifestFlags) error {
		manifests, err := flags.load(cmd, errors.New("the manifests are invalid, so Omni was not asked"))
		if err != nil {
			return err
		}
		var reports []offline.Report
		for _, cluster := range manifests.Clusters {
			report, err := diffCluster(cmd, cluster, *showSecrets)
			if err != nil {
				return fmt.Errorf("cluster %s: %w", cluster.Name, err)
			}
			reports = append(reports, report)
		}
		return cmp.Or(printReports(cmd, *format, reports), verdictOn(reports))
	})
}

func diffCluster(cmd *cobra.Command, cluster *offline.Cluster, showSecrets bool) (offline.Report, error) {
	settings, err := completeFromEnvironment(cluster.Connection)
	if err != nil {
		return offline.Report{}, err
	}
	if named := cluster.Connection.Endpoint; named != "" && named != settings.Endpoint {
		cmd.PrintErrf("note: %s: comparing with OMNI_ENDPOINT, %s, and not with the OmniConnection's %s.\n", cluster.Name, settings.Endpoint, named)
	}
	client, err := omni.Dial(settings)
	if err != nil {
		return offline.Report{}, err
	}
	defer client.Close()
	return cluster.Diff(cmd.Context(), client.State, showSecrets)
}

// completeFromEnvironment leaves a whole connection as it is. A key from the environment is used with the
// environment's endpoint, if there is one, since that is the Omni it was meant for.
func completeFromEnvironment(given connection.Settings) (connection.Settings, error) {
	if given.Credential != "" {
		return given, nil
	}
	ca, err := connection.ParseCA(os.Getenv("OMNI_CA_BASE64"))
	if err != nil {
		return given, fmt.Errorf("OMNI_CA_BASE64: %w", err)
	}
	settings := connection.Settings{
		Endpoint:   cmp.Or(connection.CleanText(os.Getenv("OMNI_ENDPOINT")), given.Endpoint),
		CA:         cmp.Or(ca, given.CA),
		Credential: connection.CleanText(os.Getenv("OMNI_SERVICE_ACCOUNT_KEY")),
	}
	switch {
	case settings.Endpoint == "":
		return given, errors.New("its OmniConnection is not in the manifests; set OMNI_ENDPOINT and OMNI_SERVICE_ACCOUNT_KEY")
	case settings.Credential == "":
		return given, errors.New("the manifests hold no key for Omni; set OMNI_SERVICE_ACCOUNT_KEY")
	default:
		return settings, nil
	}
}

func printReports(cmd *cobra.Command, format outputFormat, reports []offline.Report) error {
	if format == jsonOutput {
		return printJSON(cmd, map[string][]offline.Report{"clusters": reports})
	}
	for _, report := range reports {
		if err := printf(cmd, "%s", report); err != nil {
			return err
		}
		for _, note := range report.Notes {
			cmd.PrintErrf("note: %s: %s\n", report.Cluster, note)
		}
	}
	return nil
}

func verdictOn(reports []offline.Report) error {
	switch {
	case slices.ContainsFunc(reports, func(r offline.Report) bool { return len(r.Refusals) > 0 }):
		return errors.New("the control plane would refuse these manifests")
	case slices.ContainsFunc(reports, offline.Report.Differs):
		return errAnswerIsNo
	default:
		return nil
	}
}
