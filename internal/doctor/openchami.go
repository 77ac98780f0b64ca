package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/nodepool"
	"github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// site is an OpenCHAMI as one connection sees it.
type site struct {
	found        Findings
	installation string
	session      *openchami.Session
	inventory    *openchami.Inventory
	// powerChecked keeps a wrong password from being tried so often that a BMC locks the account.
	powerChecked bool
}

func checkOpenCHAMI(ctx context.Context, report *Report, objects *Objects, fallback Fallback) {
	sites := map[*infrav1.OpenCHAMIConnection]*site{}
	for _, conn := range objects.siteConnections {
		if s := (&site{found: report.About(subjectOf(siteConnectionKind.Kind, conn))}); s.connect(ctx, objects, conn, fallback) {
			sites[conn] = s
			s.checkQuarantine()
		}
	}
	var demands []nodeDemand
	kernels := downloads{}
	for _, cluster := range objects.clusters {
		if !cluster.DeletionTimestamp.IsZero() {
			continue
		}
		for _, p := range objects.nodePoolsOf(report, cluster) {
			conn := find(objects.siteConnections, p.namespace, p.connection)
			switch found, s := report.About(p.subject), sites[conn]; {
			case p.connection == "":
				found.Failf(ObjectsCheck, "set connectionRef", "it names no connection, and its Cluster has no OpenCHAMICluster")
			case conn == nil:
				failMissing(found, siteConnectionKind.Kind, p.connection)
			case s == nil:
				found.Skipf(ObjectsCheck, "OpenCHAMI cannot be asked")
			default:
				d := s.demandOf(found, p)
				demands = append(demands, d)
				s.checkPower(ctx, d.Free)
				checkBoot(ctx, found, kernels, bootOf(p, conn, d.Free, objects.talosVersionOf(cluster)), objects.hasPrivateOmni(cluster))
			}
		}
	}
	for _, d := range demands {
		d.check(demands)
	}
}

// connect signs in as the controllers do.
func (s *site) connect(ctx context.Context, objects *Objects, conn *infrav1.OpenCHAMIConnection, fallback Fallback) bool {
	conn, credential := conn.DeepCopy(), "the token"
	if conn.Spec.TokenSmith.URL != "" {
		fallback, credential = Fallback{}, "the client certificate"
	}
	if name := conn.Spec.BMC.SecretRef.Name; name != "" && !objects.live {
		if _, err := objects.secret(ctx, client.ObjectKey{Namespace: conn.Namespace, Name: name}); apierrors.IsNotFound(err) {
			s.found.Skipf(PowerCheck, "Secret %s is not in the manifests", name)
			conn.Spec.BMC, s.powerChecked = infrav1.OpenCHAMIBMCAccess{}, true
		}
	}
	fix := correctConnection
	settings, err := openchami.Resolve(conn, objects.secretsOf(ctx, conn, infrav1.DefaultOpenCHAMITokenKey, fallback, &fix))
	if err != nil {
		s.found.Failf(ConnectionCheck, fix, "%v", err)
		return false
	}
	if err := s.open(ctx, settings); err != nil {
		failConnection(s.found, err)
		return false
	}
	if !checkInstallation(s.found, conn, s.installation) {
		return false
	}
	checkEncryption(s.found, connection.Settings{Endpoint: settings.SMD})
	checkEncryption(s.found, connection.Settings{Endpoint: string(settings.Boot.URL)})
	checkExpiry(s.found, credential, "put a new one in the Secret", s.session.CredentialExpiry(), time.Now())
	return true
}

// open leaves a session whose poller has ended after its first answer. Single calls still work.
func (s *site) open(ctx context.Context, settings openchami.Settings) (err error) {
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	if s.session, err = openchami.Open(settings, openchami.DefaultTiming, func(...string) { answered() }); err != nil {
		return err
	}
	<-waiting.Done()
	s.session.Close()
	if s.inventory, err = s.session.Inventory(); err == nil {
		s.installation, err = s.session.Installation()
	}
	return errors.Join(ctx.Err(), err)
}

func (s *site) checkQuarantine() {
	if xnames := nodepool.Quarantined(s.inventory); len(xnames) > 0 {
		s.found.Warnf(QuarantineCheck, "wipe each node, then delete its group "+nodepool.Label("<xname>"),
			"these nodes are out of the pool, since their wipe was not confirmed: %s", progress.List(xnames))
	}
}

// checkPower reads the power state of one free node.
func (s *site) checkPower(ctx context.Context, free []openchami.Node) {
	if s.powerChecked || len(free) == 0 {
		return
	}
	s.powerChecked = true
	if s.session.PowerMethod() == infrav1.PowerManual {
		s.found.Skipf(PowerCheck, "a person turns the nodes on and off")
		return
	}
	power, err := s.session.Power(ctx, free[0].XName)
	if err == nil {
		_, err = power.State(ctx)
	}
	switch {
	case err == nil:
		s.found.Passf(PowerCheck, "the power state of %s can be read through %s", free[0].XName, s.session.PowerMethod())
	case slices.Contains([]openchami.ErrorKind{openchami.Unauthenticated, openchami.Forbidden}, openchami.KindOf(err)):
		s.found.Failf(PowerCheck, "give the connection an account that is accepted", "%v", err)
	default:
		// The manager may well reach the BMCs' network where this machine cannot.
		s.found.Warnf(PowerCheck, "correct spec.bmc or spec.power, or make sure that the manager reaches that address", "%v", err)
	}
}
