package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/adopt"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/manifest"
)

type adoptFlags struct {
	options    adopt.Options
	file       string
	openNebula bool
}

func newAdopt() *cobra.Command {
	var flags adoptFlags
	cmd := &cobra.Command{
		Use:   "adopt [OMNI_CLUSTER] [-f FILE|DIR|-]",
		Short: "Print the objects that take over a cluster that exists in Omni",
		Long: `Print the Cluster API objects that take over a cluster that exists in Omni, with no reboot and no
change of configuration. Nothing is changed until they are applied and the Cluster is unpaused.

Omni is reached through OMNI_ENDPOINT, OMNI_SERVICE_ACCOUNT_KEY and, for a private CA, OMNI_CA_BASE64.
--opennebula uses ONE_XMLRPC, ONE_AUTH and ONE_CA_BASE64.`,
		Example: `  omnebula adopt prod --opennebula > prod.yaml
  omnebula adopt -f cluster-template.yaml > prod.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, append(args, "")[0]) },
	}
	cmd.Flags().StringVarP(&flags.file, "filename", "f", "", "take only what this Omni template, or these omni-cluster-operator manifests, describe")
	cmd.Flags().StringVar(&flags.options.Name, "name", "", "name of the Cluster (default: from its name in Omni)")
	cmd.Flags().StringVarP(&flags.options.Namespace, "namespace", "n", "", "namespace of the objects (default: none is written)")
	cmd.Flags().BoolVar(&flags.openNebula, "opennebula", false, "take over the machines' VMs too, which are then destroyed with their Machines")
	cmd.Flags().BoolVar(&flags.options.WithCredentials, "with-credentials", false, "print the Secrets as well")
	return cmd
}

func (f adoptFlags) run(cmd *cobra.Command, cluster string) error {
	description, err := f.describe(cmd, cluster)
	switch {
	case err != nil:
		return err
	case description != nil:
		cluster = description.Cluster
	case cluster == "":
		return errors.New("name a cluster in Omni, or give its files with -f")
	}
	if f.options.Omni, err = backEndFromEnvironment("OMNI_ENDPOINT", "OMNI_SERVICE_ACCOUNT_KEY", "OMNI_CA_BASE64"); err != nil {
		return err
	}
	if f.openNebula {
		if f.options.OpenNebula, err = backEndFromEnvironment("ONE_XMLRPC", "ONE_AUTH", "ONE_CA_BASE64"); err != nil {
			return err
		}
	}
	found, err := adopt.Look(cmd.Context(), cluster, f.options)
	if err != nil {
		return err
	}
	found.Description = description
	result, err := adopt.Plan(found, f.options)
	if err != nil {
		return err
	}
	text, err := result.Manifest()
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		cmd.PrintErrln("Note:", note)
	}
	return printf(cmd, "%s", text)
}

// describe returns nil if no files are given.
func (f adoptFlags) describe(cmd *cobra.Command, cluster string) (*adopt.Description, error) {
	if f.file == "" {
		return nil, nil
	}
	documents, problems := manifest.Read([]string{f.file}, cmd.InOrStdin())
	if err := problems.Err(); err != nil {
		return nil, err
	}
	folder := filepath.Dir(f.file)
	if info, err := os.Stat(f.file); err == nil && info.IsDir() {
		folder = f.file
	}
	return adopt.Describe(documents, cluster, folder)
}

func backEndFromEnvironment(endpoint, credential, ca string) (connection.Settings, error) {
	settings := connection.Settings{Endpoint: connection.CleanText(os.Getenv(endpoint)), Credential: connection.CleanText(os.Getenv(credential))}
	if settings.Endpoint == "" || settings.Credential == "" {
		return settings, fmt.Errorf("set %s and %s", endpoint, credential)
	}
	if parsed, err := url.Parse(settings.Endpoint); err != nil || parsed.User != nil {
		return settings, fmt.Errorf("%s must be a URL with no credentials in it", endpoint)
	}
	var err error
	if settings.CA, err = connection.ParseCA(os.Getenv(ca)); err != nil {
		return settings, fmt.Errorf("%s: %w", ca, err)
	}
	return settings, nil
}
