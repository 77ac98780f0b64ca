package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/doctor"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/scaffold"
)

const managementClusterTimeout = 30 * time.Second

type doctorFlags struct {
	paths  []string
	target *targetFlags
	format *outputFormat
}

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [-f FILE|DIR|-]",
		Short: "Ask OpenNebula, OpenCHAMI and Omni whether clusters could be made, and create nothing",
		Long: `Check connections, versions, rights, templates, images, networks, free leases, quotas and free nodes against
what the objects need. The objects are those of the manifests, or without -f those of a management cluster.

A Secret that the manifests lack is taken from ONE_AUTH, OPENCHAMI_TOKEN or OMNI_SERVICE_ACCOUNT_KEY, if
ONE_XMLRPC, OPENCHAMI_URL or OMNI_ENDPOINT is the connection's endpoint.

Exit code: 0 nothing failed, 1 a check failed, 2 invalid manifests or could not check.`,
		Example: "  omnebula doctor -f clusters/prod\n  omnebula doctor --context management -n prod -o json",
	}
	flags := doctorFlags{format: addOutputFlag(cmd), target: addTargetFlags(cmd).withAllNamespaces(cmd)}
	cmd.Flags().StringArrayVarP(&flags.paths, "filename", "f", nil, "a file, a directory (read to any depth), or - for standard input; can be repeated")
	cmd.Flag("namespace").Usage = "the namespace to check; with -f, that of objects that name none"
	usage := func(cmd *cobra.Command, err error) error { return exitError{exitTrouble, usageError(cmd, err)} }
	cmd.SetFlagErrorFunc(usage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return usage(cmd, errors.New("name each file or directory with -f"))
		case len(flags.paths) > 0 && (flags.target.Target != kube.Target{} || flags.target.allNamespaces):
			return usage(cmd, errors.New("check either manifests (-f) or a management cluster (--kubeconfig, --context, -A)"))
		}
		report, err := flags.run(cmd)
		switch {
		case err != nil:
			return exitError{exitTrouble, err}
		case report.Count(doctor.Fail) > 0:
			cmd.SilenceErrors = true
			return exitError{exitNo, errAnswerIsNo}
		default:
			return nil
		}
	}
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command) (*doctor.Report, error) {
	read := f.readCluster
	if len(f.paths) > 0 {
		read = f.readManifests
	}
	objects, place, err := read(cmd)
	if err != nil {
		return nil, err
	}
	report := doctor.Run(cmd.Context(), objects, doctor.Options{
		OpenNebula: fallbackFrom("ONE_XMLRPC", "ONE_AUTH"), Omni: fallbackFrom("OMNI_ENDPOINT", "OMNI_SERVICE_ACCOUNT_KEY"),
		OpenCHAMI: fallbackFrom("OPENCHAMI_URL", "OPENCHAMI_TOKEN"),
	})
	switch {
	case cmd.Context().Err() != nil:
		return nil, cmd.Context().Err()
	case len(report.Results) == 0:
		return nil, fmt.Errorf("there is nothing to check in %s: no OpenNebulaConnection, OpenCHAMIConnection or OmniConnection", place)
	case *f.format == jsonOutput:
		return report, printJSON(cmd, report)
	default:
		return report, printf(cmd, "%s", report.Text(wantsColor(cmd.OutOrStdout())))
	}
}

func (f *doctorFlags) readManifests(cmd *cobra.Command) (objects *doctor.Objects, place string, err error) {
	namespace := cmp.Or(f.target.namespace, "default")
	documents, problems := manifest.Read(scaffold.WithSecrets(f.paths), cmd.InOrStdin())
	checked, err := offline.Load(cmd.Context(), documents, offline.Options{Namespace: namespace, Incomplete: len(problems) > 0})
	if err == nil {
		err = append(problems, checked.Problems...).Err()
	}
	if err == nil {
		documents, err = checked.Expanded()
	}
	if err == nil {
		objects, err = doctor.FromDocuments(documents, namespace)
	}
	return objects, strings.Join(f.paths, ", "), err
}

func (f *doctorFlags) readCluster(cmd *cobra.Command) (objects *doctor.Objects, place string, err error) {
	config, err := f.target.RESTConfig()
	if err != nil {
		return nil, "", fmt.Errorf("%w: name manifests with -f, or a management cluster with --kubeconfig", err)
	}
	namespace, err := f.target.chosenNamespace()
	if err != nil {
		return nil, "", err
	}
	config.Timeout = managementClusterTimeout
	c, err := client.New(config, client.Options{})
	if err == nil {
		objects, err = doctor.FromCluster(cmd.Context(), c, namespace)
	}
	return objects, placeOf(namespace), err
}

func fallbackFrom(endpoint, credential string) doctor.Fallback {
	return doctor.Fallback{Endpoint: connection.CleanText(os.Getenv(endpoint)), Credential: os.Getenv(credential), Source: endpoint + " and " + credential}
}
