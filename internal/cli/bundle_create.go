package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/programs"
)

func newBundleCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create BUNDLE",
		Short: "Pack a release and all that it needs into one archive, and print its digest",
		Long: "Pack a release, the pinned Cluster API core, operator and cert-manager, every image that they name, and the\n" +
			"programs of a local management cluster into one archive, and print its digest. A LOCATION is a path or a URL.",
		Example: "  omnebula bundle create omnebula.tar --platform linux/amd64 --talos v1.12.6 --chart cilium-1.18.0.tgz",
		Args:    cobra.ExactArgs(1),
	}
	var c bundle.Contents
	flags := cmd.Flags()
	addDistFlag(cmd, &c.Dist)
	flags.StringArrayVar(&c.Images, "image", nil, "add this `IMAGE` (repeatable)")
	flags.StringArrayVar(&c.Charts, "chart", nil, "add the packed chart at this `LOCATION`, or oci://HOST/PATH:VERSION (repeatable)")
	flags.StringArrayVar(&c.Files, "file", nil, "add the file or folder at this `LOCATION` (repeatable)")
	flags.StringArrayVar(&c.Programs, "program", nil, "add the executable at this `LOCATION` (repeatable)")
	flags.StringVar(&c.Core, "core", bundle.CoreURL, "the `LOCATION` of a folder with core-components.yaml and metadata.yaml")
	flags.StringVar(&c.Operator, "operator", bundle.OperatorURL, "the `LOCATION` of the operator's manifest")
	flags.StringVar(&c.CertManager, "cert-manager", bundle.CertManagerURL, "the `LOCATION` of cert-manager's manifest")
	flags.StringToStringVar((*map[string]string)(&c.Mirrors), "mirror", nil, "`FROM=TO`: read URLs and images that start with FROM from TO (repeatable)")
	platforms := flags.StringSlice("platform", nil, "keep only these `OS/ARCH` of images that have several (default all)")
	seed := flags.Bool("seed-programs", true, "add this machine's omnebula, clusterctl, core, operator and Kubernetes programs, and the release's archives for Linux")
	access, talos := addAccessFlags(cmd), addTalosFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if c.Access, err = access.load(); err != nil {
			return err
		}
		if c.Platforms, err = bundle.ParsePlatforms(*platforms); err != nil {
			return err
		}
		if c.TalosAssets, err = talos.chosenAssets(); err != nil {
			return err
		}
		if c.Talos, err = talos.images(cmd); err != nil {
			return err
		}
		if *seed {
			found, err := seedPrograms(c.Dist)
			if err != nil {
				return fmt.Errorf("%w\n--seed-programs=false leaves them out", err)
			}
			c.Programs, c.Archives = append(c.Programs, found...), true
		}
		digest, err := bundle.Create(cmd.Context(), args[0], c, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return printf(cmd, "%s\n", digest)
	}
	return cmd
}

func addDistFlag(cmd *cobra.Command, folder *string) {
	cmd.Flags().StringVar(folder, "dist", "dist", "the `FOLDER` that make release wrote")
	cobra.CheckErr(cmd.MarkFlagDirname("dist"))
}

// seedPrograms finds what a local cluster runs, and the upstream manifests that go beside it. omnebula stands in for the manager.
func seedPrograms(dist string) ([]string, error) {
	kubernetes, missing := programs.FindKubernetes()
	paths := []string{kubernetes.APIServer, kubernetes.ControllerManager, kubernetes.Kubectl, filepath.Join(dist, "bin", "manifests")}
	for _, name := range []programs.Built{programs.Omnebula, programs.Clusterctl, programs.Core, programs.Operator} {
		path, err := programs.Find(name)
		paths, missing = append(paths, path), errors.Join(missing, err)
	}
	return paths, missing
}
