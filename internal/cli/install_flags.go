package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/omnebula/omnebula/internal/install"
)

// passwordVariable has no flag, as any user of the machine can read a command line.
const passwordVariable = "OMNEBULA_REGISTRY_PASSWORD"

// installFlags say where manifests and images come from. Each has a variable, such as OMNEBULA_REGISTRY_CA_FILE.
type installFlags struct {
	set                  *pflag.FlagSet
	options              install.Options
	caFile, passwordFile string
}

func addInstallFlags(cmd *cobra.Command) *installFlags {
	f := &installFlags{set: pflag.NewFlagSet("install", pflag.ContinueOnError)}
	o := &f.options
	f.set.StringVar(&o.Bundle, "bundle", "", "take all manifests and images from this air-gap `FILE`")
	f.set.StringVar(&o.BundleDigest, "bundle-digest", "", "refuse a bundle that has not this `DIGEST`")
	f.set.StringVar(&o.Dist, "dist", "", "the `FOLDER` that make release wrote, if it is not this program's own or ./dist")
	f.set.StringVar(&o.Registry, "registry", "", "push Omnebula's image, or the bundle, to `HOST[/PATH]`, and have the nodes pull from there")
	f.set.StringVar(&o.Username, "registry-username", "", "log in to the registry, and have the nodes log in, as this `USER`")
	f.set.StringVar(&f.passwordFile, "registry-password-file", "", "read that user's password from this `FILE` instead of $"+passwordVariable)
	f.set.StringVar(&f.caFile, "registry-ca-file", "", "trust the CA in this PEM `FILE` for the registry and the mirrors, on the nodes too")
	f.set.BoolVar(&o.PlainHTTP, "registry-plain-http", false, "for a registry and mirrors that have no TLS")
	f.set.BoolVar(&o.Overwrite, "registry-overwrite", false, "move tags that name other content")
	f.set.StringToStringVar(&o.Mirrors, "mirror", nil, "`FROM=TO`: take URLs and images that start with FROM from TO; repeatable")
	f.set.StringVar(&o.CertManager, "cert-manager", "", "the path or `URL` of cert-manager's manifest, instead of the pinned release")
	f.set.StringVar(&o.CertManagerSHA256, "cert-manager-sha256", "", "refuse a manifest of cert-manager that has not this `CHECKSUM`")
	f.set.StringSliceVar(&o.Platforms, "platform", nil, "the nodes' `OS/ARCH`, if not "+install.DefaultPlatform)
	f.set.VisitAll(func(flag *pflag.Flag) { flag.Usage += " ($" + variableOf(flag) + ")" })
	cmd.Flags().AddFlagSet(f.set)
	return f
}

func variableOf(flag *pflag.Flag) string {
	return "OMNEBULA_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// load reads the variables of the flags that were not given, and the files. Paths in the result are absolute.
func (f *installFlags) load(*cobra.Command) (install.Options, error) {
	var errs []error
	f.set.VisitAll(func(flag *pflag.Flag) {
		if value := strings.TrimSpace(os.Getenv(variableOf(flag))); value != "" && !flag.Changed {
			if err := f.set.Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("$%s: %w", variableOf(flag), err))
			}
		}
	})
	o := f.options
	access, caErr := (&accessFlags{caFile: f.caFile}).load()
	password, passwordErr := f.password()
	o.CA, o.Password = access.CA, password
	for _, path := range []*string{&o.Bundle, &o.Dist, &o.CertManager} {
		if *path != "" && !strings.Contains(*path, "://") {
			absolute, err := filepath.Abs(*path)
			*path, errs = absolute, append(errs, err)
		}
	}
	if err := cmp.Or(errors.Join(append(errs, caErr, passwordErr)...), o.Validate()); err != nil {
		return install.Options{}, err
	}
	return o, nil
}

func (f *installFlags) password() (string, error) {
	if f.passwordFile == "" {
		// The variable stays exported after up, and must not stop a later command that needs no login.
		if f.options.Username == "" {
			return "", nil
		}
		return strings.TrimRight(os.Getenv(passwordVariable), "\r\n"), nil
	}
	file, err := os.Open(f.passwordFile)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	password, err := readCredential(file)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", f.passwordFile, err)
	}
	return strings.TrimRight(password, "\r\n"), nil
}
