package opennebula

import (
	"slices"
	"strings"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// imageSituation is what one OpenNebulaImage knows.
type imageSituation struct {
	// remote is the user's image of the derived name, or nil.
	remote     *one.Image
	mark, hold string
	// ownVMs are the VMs of the object's namespace.
	ownVMs map[int]bool
	// inDoubt says that an unanswered import may yet make the image.
	inDoubt bool
}

type imageStep string

const (
	importImage        imageStep = "import"
	holdImage          imageStep = "hold"
	awaitImage         imageStep = "await"
	reportForeignImage imageStep = "report foreign"
	reportBrokenImage  imageStep = "report broken"
	useImage           imageStep = "use"

	awaitImageVMs imageStep = "await VMs"
	releaseImage  imageStep = "release"
	deleteImage   imageStep = "delete"
	leaveImage    imageStep = "leave"
)

// toProvide returns the next step of an object that wants its image.
func (s imageSituation) toProvide() imageStep {
	switch {
	case s.remote == nil:
		return importImage
	case !s.marked():
		return reportForeignImage
	case s.remote.State == one.ImageDeleting:
		return awaitImage
	case !s.held():
		return holdImage
	case s.remote.Copying():
		return awaitImage
	case s.remote.State == one.ImageReady || s.remote.State == one.ImageUsed:
		return useImage
	default:
		return reportBrokenImage
	}
}

// toLetGo returns the next step of an object that is being deleted. A hold lasts as long as the holder's VMs,
// and whoever releases one looks again, so of several who leave at once the last finds the image free.
func (s imageSituation) toLetGo() imageStep {
	switch {
	case s.remote == nil && s.inDoubt:
		return awaitImage
	case s.remote == nil || !s.marked() || s.remote.State == one.ImageDeleting:
		return leaveImage
	case len(s.pinnedBy()) > 0:
		return awaitImageVMs
	}
	// A failed image serves none of its holders, and they import it again.
	needed := len(s.remote.VMs) > 0 || (s.heldByOthers() && s.remote.State != one.ImageError)
	switch {
	case needed && s.held():
		return releaseImage
	case needed:
		return leaveImage
	case s.remote.Copying():
		return awaitImage
	default:
		return deleteImage
	}
}

func (s imageSituation) marked() bool {
	return s.remote != nil && slices.Contains(one.SplitLabels(s.remote.Template.Get("LABELS")), s.mark)
}

func (s imageSituation) held() bool {
	return slices.ContainsFunc(s.remote.Template, func(a one.Attribute) bool { return isHold(a) && a.Name == s.hold })
}

func (s imageSituation) heldByOthers() bool {
	return slices.ContainsFunc(s.remote.Template, func(a one.Attribute) bool { return isHold(a) && a.Name != s.hold })
}

func isHold(a one.Attribute) bool {
	return strings.HasPrefix(a.Name, holdPrefix) && a.Value != holdReleased
}

// pinnedBy returns the namespace's VMs that were made from the image.
func (s imageSituation) pinnedBy() []int {
	if !s.marked() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.remote.VMs), func(id int) bool { return !s.ownVMs[id] })
}
