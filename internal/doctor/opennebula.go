package doctor

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"golang.org/x/mod/semver"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

const (
	// oldestVersion is the first release that can change a part of a VM's context and keep the rest.
	oldestVersion = "v6.2"
	// verifiedVersion is the release that the provider was run against.
	verifiedVersion = "v7.4"
)

// cloud is one user's OpenNebula. Several connections may lead to it, and all their machines share its quotas.
type cloud struct {
	report *Report
	// found is about the first of its connections.
	found        Findings
	objects      *Objects
	installation string
	session      *one.Session
	user         one.Account
	survey       *one.Survey

	// needed must fit, and headroom should fit on top of that.
	needed, headroom amounts
	// asked holds what has been probed or counted once and for all.
	asked     map[string]bool
	downloads downloads
}

func checkOpenNebula(ctx context.Context, report *Report, objects *Objects, fallback Fallback) {
	var clouds []*cloud
	byConnection := map[*infrav1.OpenNebulaConnection]*cloud{}
	for _, conn := range objects.oneConnections {
		c := &cloud{
			report: report, found: report.About(subjectOf(oneConnectionKind.Kind, conn)), objects: objects,
			needed: amounts{}, headroom: amounts{}, asked: map[string]bool{}, downloads: downloads{},
		}
		if !c.connect(ctx, conn, fallback) {
			continue
		}
		if i := slices.IndexFunc(clouds, func(other *cloud) bool { return other.installation == c.installation }); i >= 0 {
			byConnection[conn] = clouds[i]
		} else if c.look(ctx) {
			byConnection[conn], clouds = c, append(clouds, c)
		}
	}
	cloudOf := func(subject, namespace, name string) *cloud {
		conn := find(objects.oneConnections, namespace, name)
		switch found := report.About(subject); {
		case name == "":
			found.Failf(ObjectsCheck, "set connectionRef", "it names no connection, and its Cluster has no OpenNebulaCluster")
		case conn == nil:
			failMissing(found, oneConnectionKind.Kind, name)
		case byConnection[conn] == nil:
			found.Skipf(ObjectsCheck, "OpenNebula cannot be asked")
		}
		return byConnection[conn]
	}

	for _, cluster := range objects.oneClusters {
		if c := cloudOf(subjectOf(oneClusterKind.Kind, cluster), cluster.Namespace, cluster.ConnectionName()); c != nil && cluster.DeletionTimestamp.IsZero() {
			c.checkCluster(ctx, cluster)
		}
	}
	for _, image := range objects.oneImages {
		subject := subjectOf(oneImageKind.Kind, image)
		if c := cloudOf(subject, image.Namespace, image.ConnectionName()); c != nil && image.DeletionTimestamp.IsZero() {
			c.finderFor(subject).imageFrom(ctx, image.Spec.Source, nil)
		}
	}
	for _, cluster := range objects.clusters {
		if !cluster.DeletionTimestamp.IsZero() {
			continue
		}
		for _, p := range objects.poolsOf(report, cluster) {
			if c := cloudOf(p.subject, p.namespace, p.connectionName()); c != nil {
				c.checkPool(ctx, p)
			}
		}
	}
	for _, c := range clouds {
		c.checkCapacity(ctx)
	}
}

// connect signs in as the controllers do.
func (c *cloud) connect(ctx context.Context, conn *infrav1.OpenNebulaConnection, fallback Fallback) bool {
	settings, ok := c.objects.settingsOf(ctx, c.found, conn, infrav1.DefaultOpenNebulaAuthKey, fallback)
	if !ok {
		return false
	}
	var err error
	if c.session, c.installation, err = signIn(ctx, settings); err != nil {
		failConnection(c.found, err)
		return false
	}
	if !checkInstallation(c.found, conn, c.installation) {
		return false
	}
	checkEncryption(c.found, settings)
	checkExpiry(c.found, "the login token", "make a longer-lived one with `oneuser token-create --time SECONDS` and put it in the Secret",
		c.session.CredentialExpiry(), time.Now())
	return true
}

// signIn returns a session whose poller has ended after its first answer. Single calls still work.
func signIn(ctx context.Context, settings connection.Settings) (*one.Session, string, error) {
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	session, err := one.Open(settings, one.DefaultTiming, func(...string) { answered() })
	if err != nil {
		return nil, "", err
	}
	<-waiting.Done()
	session.Close()
	installation, err := session.Installation()
	return session, installation, errors.Join(ctx.Err(), err)
}

func checkExpiry(found Findings, credential, fix string, expiry, now time.Time) {
	switch {
	case expiry.IsZero():
	case expiry.Sub(now) <= connection.ExpiryNotice:
		found.Warnf(TokenCheck, fix, "%s expires at %s", credential, expiry.Format(time.RFC3339))
	default:
		found.Passf(TokenCheck, "%s is valid until %s", credential, expiry.Format(time.RFC3339))
	}
}

// look reads what the other checks need.
func (c *cloud) look(ctx context.Context) bool {
	version, err := c.session.ReadVersion(ctx)
	if err == nil {
		checkVersion(c.found, version)
		c.user, err = c.session.ReadUser(ctx)
	}
	if err == nil {
		c.survey, err = c.session.TakeSurvey(ctx, c.user.ID)
	}
	if err != nil {
		c.found.Failf(ConnectionCheck, "see oned's log, and try again", "%v", err)
	}
	return err == nil
}

func checkVersion(found Findings, version string) {
	// Enterprise releases have a fourth number, which is no semantic version.
	series := "v" + leadingSeries.FindString(version)
	switch {
	case !semver.IsValid(series):
		found.Warnf(VersionCheck, "make sure that the endpoint is OpenNebula "+oldestVersion[1:]+" or later", "OpenNebula calls its version %q", version)
	case semver.Compare(series, oldestVersion) < 0:
		found.Failf(VersionCheck, "upgrade OpenNebula to "+oldestVersion[1:]+" or later", "OpenNebula %s cannot change a part of a VM's context", version)
	case series != verifiedVersion:
		found.Warnf(VersionCheck, "try a cluster that you can lose first, or use OpenNebula "+verifiedVersion[1:], "Omnebula was not verified with OpenNebula %s", version)
	default:
		found.Passf(VersionCheck, "OpenNebula %s", version)
	}
}

var leadingSeries = regexp.MustCompile(`^\d+\.\d+`)

// first reports whether this is the first time that it is called with the key.
func (c *cloud) first(key string) bool {
	asked := c.asked[key]
	c.asked[key] = true
	return !asked
}
