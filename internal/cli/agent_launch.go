package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/omnebula/omnebula/internal/seedvm"
)

// seedVMFlags describe the VM of `up --seed vm`. Each but --keep-seed has a variable, such as OMNEBULA_SEED_VM_IMAGE.
type seedVMFlags struct {
	set          *pflag.FlagSet
	settings     seedvm.Settings
	caFile       string
	memory, disk resource.QuantityValue
}

func addSeedVMFlags(cmd *cobra.Command) *seedVMFlags {
	f := &seedVMFlags{set: pflag.NewFlagSet("seed-vm", pflag.ContinueOnError)}
	f.memory.Quantity, f.disk.Quantity = resource.MustParse("3Gi"), resource.MustParse("10Gi")
	s := &f.settings
	f.set.StringVar(&s.Image, "seed-vm-image", "", "the name or ID of a Linux `IMAGE` with OpenNebula's context package, or a URL to import it from")
	f.set.StringVar(&s.ImageChecksum, "seed-vm-image-checksum", "", "md5:HEX or sha1:HEX, the `CHECKSUM` of an imported image")
	f.set.StringVar(&s.Datastore, "seed-vm-datastore", "default", "the name or ID of the `DATASTORE` to import the image into")
	f.set.StringVar(&s.Network, "seed-vm-network", "", "the name or ID of the VM's `NETWORK`, if not the cluster's public one")
	f.set.StringVar(&s.Programs, "seed-vm-programs", "", "the `URL` of a release's folder or Linux archive, if not this release's; with --bundle, that of the bundle")
	f.set.StringVar(&s.SHA256, "seed-vm-sha256", "", "that archive's `CHECKSUM`, if not the one in checksums.txt beside it")
	f.set.StringVar(&f.caFile, "seed-vm-ca-file", "", "trust the CA in this PEM `FILE` for that URL")
	f.set.StringVar(&s.Architecture, "seed-vm-architecture", "amd64", "the image's: amd64 or arm64")
	f.set.IntVar(&s.VCPU, "seed-vm-vcpu", 2, "the VM's CPUs")
	f.set.Var(&f.memory, "seed-vm-memory", "the VM's memory")
	f.set.Var(&f.disk, "seed-vm-disk-size", "the least size of the VM's disk")
	f.set.VisitAll(func(flag *pflag.Flag) { flag.Usage += " ($" + variableOf(flag) + ")" })
	cmd.Flags().AddFlagSet(f.set)
	cmd.Flags().BoolVar(&s.Keep, "keep-seed", false, "with --seed vm, leave the VM when it is no longer needed")
	return f
}

// given names a flag that is on the command line, if any is.
func (f *seedVMFlags) given() (name string) {
	if f.settings.Keep {
		name = "keep-seed"
	}
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

func (f *seedVMFlags) load() (seedvm.Settings, error) {
	var errs []error
	f.set.VisitAll(func(flag *pflag.Flag) {
		if value := strings.TrimSpace(os.Getenv(variableOf(flag))); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				errs = append(errs, fmt.Errorf("$%s: %w", variableOf(flag), err))
			}
		}
	})
	s := f.settings
	s.MemoryMiB, s.DiskMiB = int(f.memory.Value()>>20), int(f.disk.Value()>>20)
	access, err := (&accessFlags{caFile: f.caFile}).load()
	s.CA = access.CA
	return s, errors.Join(append(errs, err)...)
}
