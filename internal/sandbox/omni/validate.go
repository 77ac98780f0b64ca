package omni

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
)

const (
	maxIDBytes            = 1024
	maxMetadataEntries    = 256
	maxMetadataValueBytes = 16 << 10
	maxKernelArgs         = 64
	maxKernelArgBytes     = 256
	maxJoinTokenNameBytes = 16
)

// validateWrite checks an update or, if old is nil, a creation.
func (s *Server) validateWrite(ctx context.Context, old, res resource.Resource) error {
	if err := validateMetadata(res.Metadata()); err != nil {
		return err
	}
	switch res := res.(type) {
	case *omnires.Cluster:
		previous, _ := old.(*omnires.Cluster)
		return s.validateCluster(ctx, previous, res)
	case *omnires.MachineSet:
		previous, _ := old.(*omnires.MachineSet)
		return s.validateSet(ctx, previous, res)
	case *omnires.MachineSetNode:
		previous, _ := old.(*omnires.MachineSetNode)
		return s.validateNode(ctx, previous, res)
	case *omnires.EtcdManualBackup:
		previous, _ := old.(*omnires.EtcdManualBackup)
		return validateManualBackup(previous, res)
	case *omnires.MachineClass:
		return validateClass(res.TypedSpec().Value)
	case *omnires.ConfigPatch:
		return validatePatch(res)
	case *omnires.KubernetesManifestGroup:
		return validateManifests(res)
	case *omnires.KubernetesHealthCheck:
		return validateHealthCheck(res)
	case *omnires.KernelArgs:
		return validateKernelArgs(res.TypedSpec().Value.Args)
	case *siderolink.JoinToken:
		if len(res.TypedSpec().Value.Name) > maxJoinTokenNameBytes {
			return fmt.Errorf("the name of a join token is limited to %d bytes", maxJoinTokenNameBytes)
		}
	}
	return nil
}

// validateRemoval checks a teardown or a destruction.
func (s *Server) validateRemoval(ctx context.Context, res resource.Resource) error {
	if tearingDown(res) {
		return nil
	}
	switch res := res.(type) {
	case *omnires.Cluster:
		return s.requireUnlocked(ctx, res.Metadata().ID())
	case *omnires.MachineSet:
		return s.requireUnlocked(ctx, label(res, omnires.LabelCluster))
	case *omnires.MachineSetNode:
		return s.validateNodeRemoval(ctx, res)
	}
	return nil
}

func (s *Server) requireUnlocked(ctx context.Context, name string) error {
	if c, ok := find[*omnires.Cluster](ctx, s.store, name); ok && hasAnnotation(c, omnires.ClusterLocked) {
		return fmt.Errorf("the cluster %q is locked", name)
	}
	return nil
}

func validateMetadata(md *resource.Metadata) error {
	if md.ID() == "" || len(md.ID()) > maxIDBytes || strings.ContainsFunc(md.ID(), unicode.IsControl) {
		return fmt.Errorf("an ID must have 1 to %d bytes and no control characters", maxIDBytes)
	}
	return errors.Join(validateEntries("label", md.Labels().Raw()), validateEntries("annotation", md.Annotations().Raw()))
}

func validateEntries(kind string, entries map[string]string) error {
	if len(entries) > maxMetadataEntries {
		return fmt.Errorf("a resource is limited to %d %ss", maxMetadataEntries, kind)
	}
	for key, value := range entries {
		if len(value) > maxMetadataValueBytes {
			return fmt.Errorf("the %s %q is longer than %d bytes", kind, key, maxMetadataValueBytes)
		}
		if strings.ContainsFunc(key+value, unicode.IsControl) {
			return fmt.Errorf("the %s %q contains control characters", kind, key)
		}
	}
	return nil
}

func validateKernelArgs(args []string) error {
	if len(args) > maxKernelArgs {
		return fmt.Errorf("a machine is limited to %d kernel arguments", maxKernelArgs)
	}
	for i, arg := range args {
		if len(arg) > maxKernelArgBytes {
			return fmt.Errorf("kernel argument %d is longer than %d bytes", i, maxKernelArgBytes)
		}
	}
	return nil
}

func validatePatch(patch *omnires.ConfigPatch) error {
	data, err := patchData(patch)
	if err != nil {
		return err
	}
	return omnires.ValidateConfigPatch([]byte(data))
}

func patchData(patch *omnires.ConfigPatch) (string, error) {
	buffer, err := patch.TypedSpec().Value.GetUncompressedData()
	if err != nil {
		return "", fmt.Errorf("reading patch %q: %w", patch.Metadata().ID(), err)
	}
	defer buffer.Free()
	return string(buffer.Data()), nil
}
