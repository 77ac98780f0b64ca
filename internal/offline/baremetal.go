package offline

import (
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/netboot"
)

// checkBareMetal reports what would keep every machine with these settings from booting in this cluster.
func (f *poolFinder) checkBareMetal(o *object, path string, settings infrav1.OpenCHAMIMachineSettings) {
	namespace, ref := f.cluster.cluster.Namespace, f.cluster.cluster.Spec.InfrastructureRef
	var name string
	_, infrastructure := find[*infrav1.OpenCHAMICluster](f.Manifests, ref.GroupKind(), namespace, ref.Name)
	switch {
	case settings.ConnectionRef != nil:
		name = settings.ConnectionRef.Name
	case infrastructure != nil:
		name = infrastructure.ConnectionName()
	case ref.Kind != "OpenCHAMICluster":
		f.errorf(o, path, "%s.connectionRef is required, since Cluster %s has no OpenCHAMICluster", path, f.cluster.Name)
		return
	}
	// What a boot entry may hold depends on the service.
	if _, conn := find[*infrav1.OpenCHAMIConnection](f.Manifests, openCHAMIConnectionKind, namespace, name); conn != nil {
		in := netboot.Input{Boot: settings.Boot, ClusterVersion: f.cluster.versions().Talos, BSS: conn.Spec.Boot.Service == infrav1.OpenCHAMIBSS}
		if err := netboot.Check(in); err != nil {
			f.errorf(o, path+".boot", "%v", err)
		}
	}
}
