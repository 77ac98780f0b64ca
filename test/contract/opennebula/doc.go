// Package opennebula holds the checks of everything that the provider expects of OpenNebula.
//
// They run against the simulator unless ONE_XMLRPC is set. On a real server they create small VMs, routers and other
// objects with "omnebula-contract-" in their names, change nothing else, and remove what they made.
//
//	ONE_XMLRPC         the endpoint, such as https://one.example.com/RPC2
//	ONE_AUTH           an ordinary user's "user:password", or a file that holds it
//	ONE_OTHER_AUTH     the same for a second, unrelated user; without it the checks that need one are skipped
//	ONE_IMAGE          the name of an image that the user may use (default "talos")
//	ONE_NETWORK        the name of an IPv4 network with a few free addresses (default "private")
//	ONE_DATASTORE      the ID of an image datastore (default 1)
//	ONE_IPV6_NETWORKS  names of networks with IPv6 addresses, joined by commas; without it their check is skipped
//
// The user must be allowed to create routers and VM groups. Imports are checked only if the server is on the same
// host, as it has to download from the test.
package opennebula
