package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"

	"github.com/omnebula/omnebula/internal/bundle"
)

func newBundlePush() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push BUNDLE REGISTRY[/PATH]",
		Short: "Verify a bundle, fill a registry from it, and print provider objects that point there",
		Long: "Verify a bundle, fill a registry from it, and print provider objects that point there.\n" +
			"Tags are written last. Run it again to resume: it skips what the registry has.",
		Example: "  omnebula bundle push omnebula.tar harbor.example.com/platform --ca-file ca.pem --manifests install",
	}
	registry := addPushFlags(cmd)
	folder := cmd.Flags().String("manifests", "", "also write cert-manager.yaml, operator.yaml and providers.yaml, with the registry's images, to this `FOLDER`")
	secret := cmd.Flags().String("config-secret", "", "the `NAMESPACE/NAME` of a Secret with OCI_USERNAME and OCI_PASSWORD, for the provider objects")
	return withBundle(cmd, func(b *bundle.Bundle, args []string) error {
		configSecret, err := parseSecretReference(*secret)
		if err != nil {
			return err
		}
		options, err := registry.load(cmd, args[0])
		if err != nil {
			return err
		}
		installation, err := b.Installation(cmd.Context(), options.Target, configSecret)
		if err != nil {
			return err
		}
		if err := b.Push(cmd.Context(), options); err != nil {
			return err
		}
		if *folder != "" {
			if err := installation.Write(*folder); err != nil {
				return fmt.Errorf("the registry is complete, but writing the manifests failed: %w", err)
			}
		}
		return printf(cmd, "%s", installation.Providers)
	})
}

func newBundlePushImage() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "push-image REGISTRY[/PATH]",
		Short:   "Push only the manager's image from a release's folder, and print its name",
		Example: "  omnebula bundle push-image ghcr.io/acme/omnebula",
		Args:    cobra.ExactArgs(1),
	}
	var dist string
	addDistFlag(cmd, &dist)
	registry := addPushFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := registry.load(cmd, args[0])
		if err != nil {
			return err
		}
		image, err := bundle.PushImage(cmd.Context(), dist, options)
		if err != nil {
			return err
		}
		return printf(cmd, "%s\n", image)
	}
	return cmd
}

// parseSecretReference returns nil for no text.
func parseSecretReference(text string) (*operatorv1.SecretReference, error) {
	if text == "" {
		return nil, nil
	}
	namespace, name, _ := strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("--config-secret %q does not look like capi-operator-system/registry", text)
	}
	return &operatorv1.SecretReference{Namespace: namespace, Name: name}, nil
}
