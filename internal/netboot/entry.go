// Package netboot says what a node must be served to boot from the network, and judges what it is served.
// All but Register is pure. Every refusal is a *progress.Wait, whose message quotes no argument's value.
package netboot

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/imager/quirks"
	"github.com/siderolabs/talos/pkg/machinery/kernel"
	"golang.org/x/mod/semver"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/clustertalos"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// maxCommandLine is what Linux keeps on amd64 and arm64. It drops the rest in silence.
	maxCommandLine = 2047
	// addedByServer is the least that a boot service appends.
	addedByServer = len(" BOOTIF=01-00-00-00-00-00-00")
	// htmlEscaped are the characters that boot-service serves as entities.
	htmlEscaped = `&+"'<>`
	// ownerArg carries an entry's ownership mark in BSS.
	ownerArg = "omnebula.owner"
)

var (
	// wordPattern is one word to both iPXE and the kernel.
	wordPattern = regexp.MustCompile(`^[!-~]*[!-\[\]-~]$`)

	architectures = map[string]string{"X86": "amd64", "ARM": "arm64"}

	// reservedArgs are those that decide whether, and which, Omni a Talos node joins.
	reservedArgs = []string{
		constants.KernelParamPlatform, constants.KernelParamSideroLink, constants.KernelParamEventsSink, constants.KernelParamLoggingKernel,
		constants.KernelParamConfig, constants.KernelParamConfigInline, constants.KernelParamConfigEarly,
	}
	// harmfulArgs would act on every later boot too, for the entry stays as long as the node is in use.
	harmfulArgs = map[string]string{
		constants.KernelParamWipe:            "erase the node whenever it boots from the network",
		constants.KernelParamHaltIfInstalled: "halt a node that Omni has installed or wiped",
	}
)

// Input is all that a boot entry depends on.
type Input struct {
	Boot infrav1.OpenCHAMIBoot
	// ClusterVersion is the newest Talos that the cluster admits, or "" if that is not known.
	ClusterVersion string
	// NodeArch is the inventory's word for the node's architecture, which is often empty.
	NodeArch string
	// Data is the bootstrap data. Only Talos uses it.
	Data []byte
	// BSS is true if that serves the entry, and false for boot-service.
	BSS bool
}

// Entry is what a node boots. Its Params hold the join token.
type Entry struct {
	Kernel, Initrd, Params string
	// TalosVersion is empty for another system.
	TalosVersion string
}

// Build returns the entry for a node, or why no entry would boot it as meant.
func Build(in Input) (Entry, error) {
	entry, args := Entry{Kernel: in.Boot.Kernel, Initrd: in.Boot.Initrd}, in.Boot.KernelArgs
	if in.Boot.Talos != nil {
		image, err := Image(in)
		if err != nil {
			return Entry{}, err
		}
		entry = Entry{Kernel: image.KernelURL(), Initrd: image.InitramfsURL(), TalosVersion: image.Tag()}
		if args, err = talosArgs(in, image); err != nil {
			return Entry{}, err
		}
	}
	entry.Params = strings.Join(args, " ")
	if err := checkServable(entry, args, in.BSS); err != nil {
		return Entry{}, err
	}
	return entry, nil
}

// Check returns what Build would refuse whatever the bootstrap data.
func Check(in Input) error {
	in.Data = []byte("{kind: SideroLinkConfig, apiUrl: 'https://omni'}")
	_, err := Build(in)
	return err
}

// Image returns the build of Talos that a node boots. Talos's installer carries no inline document over to
// the disk, so the CA is in the schematic too: a wiped node could not otherwise tell Omni that it is.
func Image(in Input) (imagefactory.Image, error) {
	image, err := plainImage(in)
	if err != nil || in.Boot.TrustURL != "" {
		return image, err
	}
	join, err := readJoinData(in.Data)
	if err != nil || join.certificates == "" {
		return image, err
	}
	value, err := inline(join.trustDocument(), true)
	image.Schematic.KernelArgs = []string{constants.KernelParamConfigInline + "=" + value}
	return image, err
}

func plainImage(in Input) (imagefactory.Image, error) {
	talos := in.Boot.Talos
	if talos == nil {
		return imagefactory.Image{}, invalid("boot.talos is not set")
	}
	image := imagefactory.Image{
		Factory:      talos.FactoryURL,
		Schematic:    imagefactory.Schematic{Extensions: talos.Extensions},
		Version:      cmp.Or(talos.Version, in.ClusterVersion),
		Architecture: cmp.Or(architectures[in.NodeArch], talos.Architecture),
	}
	if image.Version == "" {
		return image, progress.Waitf(infrav1.TalosVersionUnknownReason,
			"the Cluster has no OmniControlPlane to take a Talos version from; set boot.talos.version")
	}
	if err := image.Validate(); err != nil {
		return image, invalid("%v", err)
	}
	if newest := clustertalos.WithV(in.ClusterVersion); in.ClusterVersion != "" && semver.Compare(image.Tag(), newest) > 0 {
		return image, progress.Waitf(infrav1.ImageTooNewReason,
			"Talos %s is newer than the cluster's %s; upgrade the cluster first, or leave out boot.talos.version", image.Tag(), newest)
	}
	return image, nil
}

func talosArgs(in Input, image imagefactory.Image) ([]string, error) {
	for _, arg := range in.Boot.KernelArgs {
		if slices.Contains(reservedArgs, keyOf(arg)) {
			return nil, invalid("the kernel argument %s is set by the provider; remove it from boot.kernelArgs", keyOf(arg))
		}
		if harm, found := harmfulArgs[keyOf(arg)]; found {
			return nil, invalid("the kernel argument %s would %s; remove it from boot.kernelArgs", keyOf(arg), harm)
		}
	}
	join, err := readJoinData(in.Data)
	if err != nil {
		return nil, err
	}
	args := []string{constants.KernelParamPlatform + "=" + constants.PlatformMetal}
	if !in.BSS {
		// Under UEFI, an older iPXE hands over only the initrd that is named. BSS adds the name itself.
		args = append(args, "initrd="+path.Base(image.InitramfsURL()))
	}
	if !in.BSS && in.Boot.TrustURL != "" && strings.ContainsAny(join.apiURL, htmlEscaped) {
		return nil, progress.Waitf(infrav1.BootScriptEscapedReason,
			"boot-service would mangle Omni's join URL, which cannot be encoded beside boot.trustURL; unset that, or join without the gRPC tunnel")
	}
	joining, err := join.args(in.Boot.TrustURL, in.BSS)
	return slices.Concat(args, kernel.DefaultArgs(quirks.New(image.Version)), joining, in.Boot.KernelArgs), err
}

func checkServable(entry Entry, args []string, bss bool) error {
	if entry.Kernel == "" {
		return invalid("set one of boot.talos and boot.kernel")
	}
	for _, arg := range args {
		switch {
		case !wordPattern.MatchString(arg) || slices.Contains([]string{"||", "&&", ";"}, arg) || arg[0] == '#':
			return invalid("iPXE would not pass on the kernel argument %q as one word", keyOf(arg))
		case strings.ContainsAny(keyOf(arg), `$"`):
			return invalid("the name of the kernel argument %q would change on its way; keep iPXE settings and quotes to its value", keyOf(arg))
		case strings.Count(arg, `"`)%2 != 0:
			return invalid("an open quote in the kernel argument %s would swallow those after it", keyOf(arg))
		case keyOf(arg) == ownerArg:
			return invalid("the kernel argument %s is set by the provider; remove it from boot.kernelArgs", ownerArg)
		case bss && entry.Initrd != "" && strings.Contains(arg, "initrd"):
			return invalid("BSS cuts the word initrd out of the kernel argument %s; remove it from boot.kernelArgs", keyOf(arg))
		}
	}
	if !bss {
		for _, part := range partsOf(entry.Kernel, entry.Initrd, args) {
			if i := strings.IndexAny(part.text, htmlEscaped); i >= 0 {
				return escaped(part.name, part.text[i:i+1])
			}
		}
	}
	return checkLength(len(entry.Params)+addedByServer, args)
}

func checkLength(length int, args []string) error {
	if length <= maxCommandLine {
		return nil
	}
	advice := "shorten boot.kernelArgs"
	if slices.ContainsFunc(args, func(arg string) bool { return keyOf(arg) == constants.KernelParamConfigInline }) {
		advice = "serve Omni's CA at boot.trustURL, or " + advice
	}
	return progress.Waitf(infrav1.KernelArgsTooLongReason, "the kernel's command line has %d bytes, of which it keeps %d; %s", length, maxCommandLine, advice)
}

// part is a piece of an entry, with a name that is safe to show.
type part struct{ name, text string }

func partsOf(kernelURL, initrdURL string, args []string) []part {
	parts := []part{{"the kernel's URL", kernelURL}, {"the initrd's URL", initrdURL}}
	for _, arg := range args {
		parts = append(parts, part{"the kernel argument " + keyOf(arg), arg})
	}
	return parts
}

func keyOf(arg string) string {
	key, _, _ := strings.Cut(arg, "=")
	return key
}

func invalid(format string, args ...any) error {
	return progress.Waitf(infrav1.BootInvalidReason, format, args...)
}

func escaped(where, character string) error {
	return progress.Waitf(infrav1.BootScriptEscapedReason,
		"boot-service serves the %s in %s as an HTML entity, which iPXE does not undo; percent-encode it in a URL, or do without it", character, where)
}
