package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/console"
)

const clientSecretVariable = "OMNEBULA_OIDC_CLIENT_SECRET"

type consoleFlags struct {
	target                              *targetFlags
	address, url, tokenFile             string
	certFile, keyFile                   string
	tenantNamespaces, catalogNamespaces []string
	oidc                                console.OIDC
	secretFile, caFile                  string
}

// sharedOnlyFlags mean nothing to a local console.
var sharedOnlyFlags = []string{"url", "tls-cert-file", "tls-key-file", "oidc-client-id", "oidc-client-secret-file", "oidc-ca-file", "oidc-scope"}

func addConsoleFlags(cmd *cobra.Command) *consoleFlags {
	f, flags := &consoleFlags{target: addTargetFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.address, "listen", "127.0.0.1:0", "the `address` to listen on; port 0 is any free one")
	flags.StringVar(&f.tokenFile, "token-file", "", "write a bearer token for other programs to this new `file`, while a local console runs")
	flags.StringSliceVar(&f.tenantNamespaces, "tenant-namespace", nil, "`namespaces` to try for a user who may not list namespaces")
	flags.StringSliceVar(&f.catalogNamespaces, "catalog-namespace", nil, "`namespaces` with ServicePlans, for a user who may not list them everywhere")
	flags.StringVar(&f.oidc.IssuerURL, "oidc-issuer-url", "", "share the console, and sign users in at this issuer")
	flags.StringVar(&f.oidc.ClientID, "oidc-client-id", "", "the console's client at the issuer, an audience that the API server accepts")
	flags.StringVar(&f.secretFile, "oidc-client-secret-file", "", "a `file` that holds the client's secret ($"+clientSecretVariable+")")
	flags.StringVar(&f.caFile, "oidc-ca-file", "", "a `file` that holds the issuer's private CA")
	flags.StringSliceVar(&f.oidc.Scopes, "oidc-scope", console.DefaultScopes, "the `scopes` to ask for, besides openid")
	flags.StringVar(&f.url, "url", "", "where browsers reach a shared console, such as https://console.example.com")
	flags.StringVar(&f.certFile, "tls-cert-file", "", "serve TLS with the certificate in this `file` (default: a proxy does)")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "a `file` that holds the certificate's key")
	return f
}

func (f *consoleFlags) shared() bool { return f.oidc.IssuerURL != "" }

func (f *consoleFlags) check(cmd *cobra.Command) error {
	for _, namespace := range slices.Concat(f.tenantNamespaces, f.catalogNamespaces) {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q cannot be a namespace's name", namespace)
		}
	}
	if !f.shared() {
		if given := slices.IndexFunc(sharedOnlyFlags, cmd.Flags().Changed); given >= 0 {
			return fmt.Errorf("--%s is for a shared console, which needs --oidc-issuer-url", sharedOnlyFlags[given])
		}
		return nil
	}
	switch {
	case f.oidc.ClientID == "" || f.url == "" || !cmd.Flags().Changed("listen"):
		return errors.New("a shared console needs --oidc-client-id, --url and --listen")
	case f.tokenFile != "":
		return errors.New("--token-file is for a local console: programs send a shared one their ID token")
	case (f.certFile == "") != (f.keyFile == ""):
		return errors.New("give both --tls-cert-file and --tls-key-file")
	case f.certFile != "" && !strings.HasPrefix(f.url, "https://"):
		return errors.New("with --tls-cert-file, --url begins with https://")
	}
	return nil
}

// options reads the kubeconfig and the other files.
func (f *consoleFlags) options() (options console.Options, err error) {
	options.TenantNamespaces, options.CatalogNamespaces = f.tenantNamespaces, f.catalogNamespaces
	if options.Kubernetes, err = f.target.RESTConfig(); err != nil {
		return options, err
	}
	if plugin := options.Kubernetes.ExecProvider; plugin != nil {
		plugin.StdinUnavailable, plugin.StdinUnavailableMessage = true, "the console reads it to print links; sign in with kubectl first"
	}
	if options.Namespace, err = f.target.chosenNamespace(); err != nil || !f.shared() {
		return options, err
	}
	options.OIDC = &f.oidc
	f.oidc.ClientSecret = connection.CleanText(os.Getenv(clientSecretVariable))
	if f.secretFile != "" {
		if f.oidc.ClientSecret, err = readValueFile(f.secretFile); err != nil {
			return options, fmt.Errorf("--oidc-client-secret-file: %w", err)
		}
	}
	if f.caFile != "" {
		ca, err := readValueFile(f.caFile)
		if err != nil {
			return options, fmt.Errorf("--oidc-ca-file: %w", err)
		}
		f.oidc.CA = []byte(ca)
	}
	return options, nil
}
