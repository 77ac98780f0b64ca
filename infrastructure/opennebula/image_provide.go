package opennebula

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/imagefactory"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// provide returns nil once the image is held and ready. A ready image costs no calls until a machine misses it.
func (r *imageImporter) provide(ctx context.Context, img *infrav1.OpenNebulaImage) error {
	mem := r.memoryOf(img)
	if usable(img) && !mem.doubted.Load() {
		return nil
	}
	session, err := r.pool.For(ctx, img)
	if err != nil {
		return err
	}
	err = r.save(ctx, img, func() {
		controllerutil.AddFinalizer(img, infrav1.OpenNebulaImageFinalizer)
		img.Spec.OwnerID = cmp.Or(img.Spec.OwnerID, ownership.NewID())
	})
	if err != nil {
		return err
	}
	return mem.providing.run(r.timing, func() error {
		s, err := r.look(ctx, session, img)
		if err != nil {
			return err
		}
		err = r.provideStep(ctx, session, img, s)
		mem.doubted.Store(mem.doubted.Load() && err != nil)
		return err
	})
}

func (r *imageImporter) provideStep(ctx context.Context, session *one.Session, img *infrav1.OpenNebulaImage, s imageSituation) error {
	id := identifyImport(img.Spec.Source)
	switch s.toProvide() {
	case importImage:
		return r.startImport(ctx, session, img, id)
	case reportForeignImage:
		return progress.Waitf(infrav1.ImageNotOwnedReason,
			"image %d has the name %s but not the label %s, and is left alone; rename or delete it in OpenNebula", s.remote.ID, id.name(), id.mark())
	case holdImage:
		if err := session.MergeIntoImage(ctx, s.remote.ID, holdAttribute(img)); err != nil {
			return r.explain(id, fmt.Sprintf("cannot put a hold on image %d", s.remote.ID), err)
		}
		return r.soon(infrav1.ImageImportingReason, fmt.Sprintf("sharing image %d", s.remote.ID))
	case awaitImage:
		return r.awaitCopy(infrav1.ImageImportingReason, s.remote)
	case reportBrokenImage:
		return brokenImage(img, id, s.remote)
	default:
		return nil
	}
}

// imageInError tells an import that ended in an error from the other failures of an image.
const imageInError = " is in ERROR: "

func brokenImage(img *infrav1.OpenNebulaImage, id importIdentity, remote *one.Image) *progress.Wait {
	if remote.State != one.ImageError {
		return progress.Waitf(infrav1.ImageFailedReason, "image %d is disabled, or in another state (%d) that VMs cannot use; enable it in OpenNebula", remote.ID, remote.State)
	}
	complaint := id.redact(remote.Complaint())
	if img.Status.Checksum != "" {
		// OpenNebula tells only its own log of a mismatch.
		complaint += "; the file may not match " + img.Status.Checksum
	}
	return progress.Waitf(infrav1.ImageFailedReason, "image %d"+imageInError+"%s; correct the source, or delete OpenNebulaImage %s to import it again", remote.ID, complaint, img.Name)
}

// look reads the image and describes it in the status.
func (r *imageImporter) look(ctx context.Context, session *one.Session, img *infrav1.OpenNebulaImage) (imageSituation, error) {
	id := identifyImport(img.Spec.Source)
	s := imageSituation{mark: id.mark(), hold: holdOf(img)}
	installation, err := session.Installation()
	if err != nil {
		return s, err
	}
	if s.remote, err = session.OwnImage(ctx, id.name()); err != nil {
		return s, r.explain(id, "cannot list the images", err)
	}
	// Only the hold proves that this is the same image, as the same import has the same mark everywhere.
	if seenOn := img.Annotations[shared.InstallationAnnotation]; seenOn != "" && seenOn != installation && (!s.marked() || !s.held()) {
		return s, progress.Waitf(shared.InstallationChangedReason,
			"the image is on %q, but the connection now reaches %q; restore the connection, or remove this object's annotation %s to give the image up",
			seenOn, installation, shared.InstallationAnnotation).RetryAfter(r.timing.SlowestRetry)
	}
	img.Status = infrav1.OpenNebulaImageStatus{Conditions: img.Status.Conditions}
	if !s.marked() {
		return s, nil
	}
	img.Status.ImageID, img.Status.ImageName = new(int32(s.remote.ID)), s.remote.Name
	img.Status.Size = resource.NewQuantity(s.remote.SizeMiB<<20, resource.BinarySI)
	for _, kind := range []string{"md5", "sha1"} {
		if sum := s.remote.Template.Get(strings.ToUpper(kind)); sum != "" {
			img.Status.Checksum = kind + ":" + sum
		}
	}
	return s, r.save(ctx, img, func() {
		delete(img.Annotations, infrav1.CreateAttemptAnnotation)
		metav1.SetMetaDataAnnotation(&img.ObjectMeta, shared.InstallationAnnotation, installation)
	})
}

// startImport may be repeated at any time, since OpenNebula refuses the name a second time. The stored
// attempt is only for a deletion, which must outlast a call that got no answer.
func (r *imageImporter) startImport(ctx context.Context, session *one.Session, img *infrav1.OpenNebulaImage, id importIdentity) error {
	datastore, err := datastoreID(ctx, session, id.datastore)
	if err != nil {
		return r.explain(id, "cannot import the image", err)
	}
	checksum, factoryTrouble := r.askFactory(ctx, img.Spec.Source, id)
	request := holdAttribute(img).With("NAME", id.name()).With("PATH", id.url).With("TYPE", "OS").With("DEV_PREFIX", "vd").With("LABELS", id.mark())
	if kind, sum, known := strings.Cut(checksum, ":"); known {
		request = request.With(strings.ToUpper(kind), sum)
	}
	earlier := img.Annotations[infrav1.CreateAttemptAnnotation]
	err = r.save(ctx, img, func() {
		metav1.SetMetaDataAnnotation(&img.ObjectMeta, infrav1.CreateAttemptAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
	})
	if err != nil {
		return err
	}
	refusal := session.CreateImage(ctx, request, datastore)
	switch {
	case refusal == nil:
		ctrl.LoggerFrom(ctx).Info("Started to import the image", "imageName", id.name())
		return r.soon(infrav1.ImageImportingReason, "OpenNebula has started to download the image")
	case one.KindOf(refusal) == one.Unanswered:
		return progress.Waitf(infrav1.ImageImportingReason, "the call to import the image got no answer (%v), as when a factory is still building it; trying again", refusal)
	}
	err = r.save(ctx, img, func() {
		if img.Annotations[infrav1.CreateAttemptAnnotation] = earlier; earlier == "" {
			delete(img.Annotations, infrav1.CreateAttemptAnnotation)
		}
	})
	switch {
	case err != nil:
		return err
	case strings.Contains(refusal.Error(), "NAME is already taken"):
		return r.soon(infrav1.ImageImportingReason, "another cluster has started the same import")
	case one.KindOf(refusal) == one.Refused:
		return progress.Waitf(infrav1.ImageFailedReason, "OpenNebula refuses to import %s: %s; check that its front-end can download that URL%s",
			id.redact(id.url), id.redact(refusal.Error()), factoryTrouble)
	}
	return r.explain(id, "cannot import the image", refusal)
}

func datastoreID(ctx context.Context, session *one.Session, ref infrav1.OpenNebulaReference) (int, error) {
	if ref.ID != nil {
		return int(*ref.ID), nil
	}
	datastore, err := session.DatastoreNamed(ctx, ref.Name)
	return datastore.ID, err
}

// askFactory registers the schematic, and returns the checksum if one is known. A factory that only OpenNebula
// reaches, or a mirror, may serve the image all the same, so trouble is only a remark for a later refusal.
func (r *imageImporter) askFactory(ctx context.Context, source infrav1.OpenNebulaImageSource, id importIdentity) (checksum, trouble string) {
	if source.Talos == nil {
		return id.checksum, ""
	}
	image := factoryImage(*source.Talos)
	switch err := imagefactory.Register(ctx, r.factory, image.Factory, image.Schematic); {
	case errors.Is(err, imagefactory.ErrRefused):
		trouble = ", and that the mirror holds this version with these extensions"
	case err != nil:
		ctrl.LoggerFrom(ctx).Info("Cannot reach the Image Factory", "cause", err.Error())
		return id.checksum, ", and that this manager reaches the factory to send it the extensions"
	default:
		trouble = ", and that the version and the extensions exist"
	}
	if id.checksum != "" {
		return id.checksum, trouble
	}
	sum, err := imagefactory.Checksum(ctx, r.factory, id.url)
	if err != nil {
		ctrl.LoggerFrom(ctx).Info("Cannot ask for the image's checksum", "cause", err.Error())
	}
	if sum == "" {
		return "", trouble
	}
	return "sha1:" + sum, trouble
}

// awaitCopy looks less often the longer a download has taken.
func (r *imageImporter) awaitCopy(reason string, remote *one.Image) *progress.Wait {
	if remote.State == one.ImageDeleting {
		return progress.Waitf(reason, "OpenNebula is deleting image %d, after which it is imported again", remote.ID)
	}
	since := time.Unix(remote.Registered, 0)
	return progress.Waitf(reason, "OpenNebula has been downloading image %d (%d MiB) since %s", remote.ID, remote.SizeMiB, since.UTC().Format(time.RFC3339)).
		RetryAfter(min(max(time.Since(since)/8, r.timing.BusyPoll/4), r.timing.SlowestRetry))
}

func (r *imageImporter) soon(reason, message string) *progress.Wait {
	return progress.Waitf(reason, "%s", message).RetryAfter(r.timing.BusyPoll / 8)
}

// explain turns a failed call into a wait that quotes OpenNebula.
func (r *imageImporter) explain(id importIdentity, what string, err error) *progress.Wait {
	if wait := progress.AsWait(err); wait != nil {
		return wait
	}
	if one.KindOf(err) == one.Busy {
		return r.soon(shared.ConnectingReason, "waiting for OpenNebula's answer")
	}
	if remedy, known := remedies[one.KindOf(err)]; known {
		return progress.Waitf(remedy.reason, "%s: %s; %s", what, id.redact(err.Error()), remedy.advice)
	}
	return progress.Waitf(infrav1.RequestRefusedReason, "%s: %s", what, id.redact(err.Error()))
}
