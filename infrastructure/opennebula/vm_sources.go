package opennebula

import (
	"context"
	"strconv"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// sources are a machine's references, resolved.
type sources struct {
	// base is the stored template to start from, if any.
	base *one.Object
	// image is the fields that pick it in a DISK.
	image       one.Template
	datastoreID string
	// diskImages is like image, by the extra disk's position.
	diskImages map[int]one.Template
	// networks and addresses are the fields that pick them in a NIC, by its position.
	networks, addresses map[int]one.Template
	// securityGroups are IDs, by the NIC's position.
	securityGroups map[int][]string
}

func (r *machineReconciler) resolve(ctx context.Context, session *one.Session, m *infrav1.OpenNebulaMachine, owners owners, settings infrav1.OpenNebulaMachineSettings) (sources, error) {
	found := sources{diskImages: map[int]one.Template{}, networks: map[int]one.Template{}, securityGroups: map[int][]string{}}
	var err error
	if settings.Template != nil {
		if found.base, err = baseTemplate(ctx, session, *settings.Template); err != nil {
			return found, err
		}
	}
	if settings.Image != nil {
		if found.image, err = r.images.disk(ctx, session, m, owners.cluster, *settings.Image); err != nil {
			return found, err
		}
	}
	if settings.Datastore != nil {
		if found.datastoreID, err = idOf(ctx, *settings.Datastore, session.SystemDatastoreNamed); err != nil {
			return found, err
		}
	}
	for i, disk := range settings.ExtraDisks {
		if disk.Image == nil {
			continue
		}
		if found.diskImages[i], err = selector(ctx, "IMAGE", *disk.Image, session.ImageNamed); err != nil {
			return found, err
		}
	}
	for i, nic := range settings.Networks {
		if found.networks[i], err = selector(ctx, "NETWORK", nic.OpenNebulaReference, session.NetworkNamed); err != nil {
			return found, err
		}
		for _, group := range nic.SecurityGroups {
			id, err := idOf(ctx, group, session.SecurityGroupNamed)
			if err != nil {
				return found, err
			}
			found.securityGroups[i] = append(found.securityGroups[i], id)
		}
	}
	return found, nil
}

func idOf(ctx context.Context, ref infrav1.OpenNebulaReference, named func(context.Context, string) (one.Object, error)) (string, error) {
	if ref.ID != nil {
		return strconv.Itoa(int(*ref.ID)), nil
	}
	object, err := named(ctx, ref.Name)
	return strconv.Itoa(object.ID), err
}

func baseTemplate(ctx context.Context, session *one.Session, ref infrav1.OpenNebulaReference) (*one.Object, error) {
	if ref.ID != nil {
		base, err := session.TemplateWithID(ctx, int(*ref.ID))
		return &base, err
	}
	base, err := session.TemplateNamed(ctx, ref.Name)
	return &base, err
}

// selector names the owner along with a name, because OpenNebula otherwise looks only among the caller's own objects.
func selector(ctx context.Context, key string, ref infrav1.OpenNebulaReference, named func(context.Context, string) (one.Object, error)) (one.Template, error) {
	if ref.ID != nil {
		return one.Template{}.With(key+"_ID", strconv.Itoa(int(*ref.ID))), nil
	}
	object, err := named(ctx, ref.Name)
	return one.Template{}.With(key, object.Name).With(key+"_UNAME", object.Owner), err
}
