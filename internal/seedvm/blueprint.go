package seedvm

import (
	"cmp"
	"context"
	_ "embed" // For the start script.
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

//go:embed start.sh
var startScript string

// Settings describe the seed VM. All but Keep matter only until it exists.
type Settings struct {
	// Image is the name or ID of a Linux image, or a URL to import one from.
	Image string
	// ImageChecksum and Datastore are for an import.
	ImageChecksum, Datastore string
	// Network is a name or an ID. The default is the cluster's public network.
	Network string
	// Programs is the URL of a release's folder or archive, or of the bundle. SHA256 is the archive's.
	Programs, SHA256 string
	// CA is the PEM that the server of Programs needs.
	CA           string
	Architecture string

	VCPU, MemoryMiB, DiskMiB int
	// Keep leaves the VM when it is no longer needed.
	Keep bool
}

// blueprint is Settings with everything looked up.
type blueprint struct {
	Settings
	programs  download
	networkID int
	// imported is the request for an image, or nil if imageID and imageMiB are of an existing one.
	imported          one.Template
	datastoreID       int
	imageID, imageMiB int
}

var imageChecksum = regexp.MustCompile(`^(md5:[0-9a-f]{32}|sha1:[0-9a-f]{40})$`)

// draw checks the settings against OpenNebula, and creates nothing.
func draw(ctx context.Context, session *one.Session, s Settings, bundlePath string) (b blueprint, err error) {
	switch b.Settings = s; {
	case s.Image == "":
		return b, errors.New("--seed vm needs --seed-vm-image: the name of a Linux image with OpenNebula's context package, or a URL to import one from")
	case s.Network == "":
		return b, errors.New("the manifests name no network for the seed VM: give one with --seed-vm-network")
	case s.Architecture != "amd64" && s.Architecture != "arm64":
		return b, errors.New("--seed-vm-architecture is amd64 or arm64")
	case s.VCPU < 1 || s.MemoryMiB < 1 || s.DiskMiB < 1:
		return b, errors.New("the seed VM needs at least 1 CPU, and sizes with a unit, such as 3Gi")
	case s.ImageChecksum != "" && (!isURL(s.Image) || !imageChecksum.MatchString(s.ImageChecksum)):
		return b, errors.New("--seed-vm-image-checksum is md5:HEX or sha1:HEX, which are what OpenNebula checks, and goes with an image's URL")
	}
	user, err := session.ReadUser(ctx)
	if err != nil {
		return b, err
	}
	survey, err := session.TakeSurvey(ctx, user.ID)
	if err != nil {
		return b, err
	}
	network, err := pick(survey.Networks, "--seed-vm-network", s.Network)
	if err != nil {
		return b, err
	}
	b.networkID = network.ID
	if err := b.findImage(survey); err != nil {
		return b, err
	}
	b.programs, err = locatePrograms(ctx, s, bundlePath)
	return b, err
}

func isURL(image string) bool { return strings.Contains(image, "://") }

func (b *blueprint) findImage(survey *one.Survey) error {
	if !isURL(b.Image) {
		image, err := pick(survey.Images, "--seed-vm-image", b.Image)
		if image.Persistent {
			return fmt.Errorf("image %d is persistent, so your credentials would stay on it: choose one that is not", image.ID)
		}
		b.imageID, b.imageMiB = image.ID, int(image.SizeMB)
		return err
	}
	address, err := parseURL("--seed-vm-image", b.Image)
	if err != nil {
		return err
	}
	b.imported = one.Template{}.With("PATH", address.String()).With("TYPE", "OS").With("DEV_PREFIX", "vd").With("PERSISTENT", "NO")
	if kind, sum, known := strings.Cut(b.ImageChecksum, ":"); known {
		b.imported = b.imported.With(strings.ToUpper(kind), sum)
	}
	datastore, err := pick(survey.Datastores, "--seed-vm-datastore", cmp.Or(b.Datastore, "default"))
	b.datastoreID = datastore.ID
	return err
}

// pick takes a number for an ID, as OpenNebula's own commands do.
func pick(pool one.SurveyedPool, flag, nameOrID string) (found one.Surveyed, err error) {
	if id, notNumber := strconv.Atoi(nameOrID); notNumber == nil {
		found, err = pool.WithID(id)
	} else {
		found, err = pool.Named(nameOrID)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", flag, err)
	}
	return found, err
}

func nameOrID(ref infrav1.OpenNebulaReference) string {
	if ref.ID != nil {
		return strconv.Itoa(int(*ref.ID))
	}
	return ref.Name
}

// render returns the call that creates the VM. Free text is in base64, since OpenNebula expands `$` in a context.
func (b blueprint) render(cluster string, r record, spec []string) one.VMRequest {
	text := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	variables := one.Template{}.With("NETWORK", "YES").With("TOKEN", "YES").With("SSH_PUBLIC_KEY", "$USER[SSH_PUBLIC_KEY]").
		With("START_SCRIPT_BASE64", text(startScript)).With(pairingVariable, r.PairingCode).
		With(urlVariable, text(b.programs.url)).With(sumVariable, b.programs.sha256)
	if b.programs.inBundle {
		variables = variables.With(bundleVariable, "YES")
	}
	if b.CA != "" {
		variables = variables.With(caVariable, text(b.CA))
	}
	for i, piece := range spec {
		variables = variables.With(specVariable+strconv.Itoa(i), piece)
	}
	cpus := strconv.Itoa(b.VCPU)
	attributes := one.Template{}.With("CPU", cpus).With("VCPU", cpus).With("MEMORY", strconv.Itoa(b.MemoryMiB)).With("LABELS", r.mark()).
		With("DESCRIPTION", "Temporary seed of omnebula up. It may hold the only copy of a cluster's objects: remove it with omnebula up --abort.").
		WithVectors("CPU_MODEL", one.Template{}.With("MODEL", "host-passthrough")).
		WithVectors("DISK", one.Template{}.With("IMAGE_ID", strconv.Itoa(b.imageID)).With("SIZE", strconv.Itoa(max(b.DiskMiB, b.imageMiB)))).
		WithVectors("NIC", one.Template{}.With("NETWORK_ID", strconv.Itoa(b.networkID))).
		WithVectors("CONTEXT", variables)
	const longestName = 100 // OpenNebula takes 128.
	return one.VMRequest{Name: cluster[:min(len(cluster), longestName)] + "-seed", Attributes: attributes}
}
