package guest

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"sigs.k8s.io/yaml"
)

// maxCmdlineBytes is where Linux cuts its command line off.
const maxCmdlineBytes = 2047

// cmdline is a kernel's arguments.
type cmdline []string

func newCmdline(args []string) cmdline {
	line := strings.Join(args, " ")
	return strings.Fields(line[:min(len(line), maxCmdlineBytes)])
}

func (c cmdline) get(name string) string {
	for _, arg := range c {
		if value, found := strings.CutPrefix(arg, name+"="); found {
			return value
		}
	}
	return ""
}

// preserved are those that Talos's installer carries over to the disk. An inline configuration is not among them.
func (c cmdline) preserved() cmdline {
	return slices.DeleteFunc(slices.Clone(c), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return !slices.Contains([]string{
			constants.KernelParamPlatform, constants.KernelParamConfig, constants.KernelParamSideroLink, constants.KernelParamEventsSink, constants.KernelParamLoggingKernel,
		}, name)
	})
}

// configuration returns the documents that the arguments amount to. Of Talos's three sources, a later one replaces an earlier.
func (c cmdline) configuration(ctx context.Context, s *site) (documents []byte, err error) {
	for _, name := range []string{constants.KernelParamConfigEarly, constants.KernelParamConfig, constants.KernelParamConfigInline} {
		switch value := c.get(name); {
		case value == "" || value == constants.ConfigNone:
		case name == constants.KernelParamConfig:
			documents, err = s.fetch(ctx, value)
		default:
			documents, err = unpack(value)
		}
		if err != nil {
			return nil, fmt.Errorf("the kernel argument %s is unusable: %w", name, err)
		}
	}
	if bytes.Contains(documents, []byte("SideroLinkConfig")) {
		return documents, nil
	}
	api := c.get(constants.KernelParamSideroLink)
	if api == "" {
		return nil, fmt.Errorf("the kernel arguments have no %s", constants.KernelParamSideroLink)
	}
	link := fmt.Appendf(nil, "apiVersion: v1alpha1\nkind: SideroLinkConfig\napiUrl: %q\n", api)
	if len(documents) == 0 {
		return link, nil
	}
	return slices.Concat(link, []byte("---\n"), bytes.TrimPrefix(documents, []byte("---\n"))), nil
}

func unpack(value string) ([]byte, error) {
	packed, err := base64.StdEncoding.DecodeString(value)
	if err != nil {
		return nil, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return decoder.DecodeAll(packed, nil)
}

// schematicArgs are those that the factory builds into a schematic's installer, though not into its bare kernel.
func (s *site) schematicArgs(ctx context.Context, id string) ([]string, error) {
	text, err := s.fetch(ctx, strings.TrimSuffix(s.reachable[0], "/")+"/schematics/"+id)
	if err != nil {
		return nil, err
	}
	var schematic struct {
		Customization struct{ ExtraKernelArgs []string }
	}
	err = yaml.Unmarshal(text, &schematic)
	return schematic.Customization.ExtraKernelArgs, err
}
