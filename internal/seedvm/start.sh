#!/bin/sh
# The seed VM's start script. OpenNebula's context package runs it at every boot, with the context in the environment.
set -u
umask 077
HOME=${HOME:-/root}
home=$HOME/omnebula-seed
log=$home/start.log

decode() { printf %s "$1" | base64 -d; }

# OneGate mangles quotes, commas, brackets and equals signs, so values hold none.
report() {
	reason=$(printf %s "$2" | tr -c 'A-Za-z0-9 ./:_-' ' ')
	body=$(printf '%s="%s"\n' ONEKS_STATE "$1" ONEKS_REASON "$reason" OMNEBULA_SEED_START_LOG "$3")
	for pause in 1 2 4 8 16 32 0; do
		curl -fsS --noproxy '*' --max-time 20 -X PUT -H 'Content-Type: text/plain' --data-binary "$body" \
			-H "X-ONEGATE-TOKEN: $ONEGATE_TOKEN" -H "X-ONEGATE-VMID: $VMID" "${ONEGATE_ENDPOINT%/}/vm" && return
		sleep "$pause"
	done
}

fail() {
	echo "$1"
	report BOOTSTRAP_FAILURE "$1" "$(tail -n 20 "$log" | tail -c 3000 | base64 | tr -d '\n=' | tr '+/' '-_')"
	exit 1
}

download() {
	set -- -o "$1" -fsSL --proto '=http,https' --globoff --connect-timeout 20 --speed-limit 1000 --speed-time 60 --retry 5
	if [ -n "${OMNEBULA_SEED_CA:-}" ]; then
		decode "$OMNEBULA_SEED_CA" >ca.pem && set -- "$@" --cacert ca.pem
	fi
	# Right after a boot the network may need a moment. 22 is the server's own refusal.
	for pause in 1 2 4 8 0; do
		curl "$@" --url "$(decode "$OMNEBULA_SEED_URL")" && return
		[ $? -ne 22 ] || break
		sleep "$pause"
	done
	return 1
}

fetch_programs() {
	report PROVISIONING_MGMT "waiting for the programs to be downloaded" -
	{ rm -rf new && mkdir new; } || fail "cannot write to $home"
	if [ "${OMNEBULA_SEED_BUNDLE:-}" = YES ]; then
		download bundle.tar || fail "cannot download the bundle"
		tar -xOf bundle.tar "blobs/sha256/$OMNEBULA_SEED_SHA256" >archive || fail "the download is not the bundle that was given to up"
	else
		download archive || fail "cannot download the programs"
	fi
	sum=$(sha256sum <archive) || fail "cannot compute the checksum of the programs"
	[ "${sum%% *}" = "$OMNEBULA_SEED_SHA256" ] || fail "the programs have the checksum ${sum%% *} and not $OMNEBULA_SEED_SHA256"
	{ tar -xzof archive -C new && rm archive; } || fail "cannot unpack the programs"
	set -- new/*/omnebula
	[ -x "$1" ] || fail "the archive holds no omnebula program"
	# The folder gets its name only when a power cut can no longer leave it incomplete.
	find . -type f -exec sync {} +
	mv "${1%/*}" programs || fail "cannot write to $home"
}

run() {
	# A change of the context runs this script again while the first one still runs.
	if command -v flock >/dev/null; then flock -n 9 || exit 0; fi
	[ -d programs ] || fetch_programs
	for pause in 1 2 0; do
		"$home/programs/omnebula" agent --dir "$home" >>agent.log 2>&1 9>&- && exit 0
		status=$?
		sleep "$pause"
	done
	# Once the agent has the key, what it printed as it died may hold a secret.
	[ -e spec-key.json ] || tail -n 15 agent.log
	fail "the agent ended with status $status - its log is $home/agent.log in the VM"
}

# The context disk is unmounted as soon as this script returns.
ONEGATE_TOKEN=${ONEGATE_TOKEN:-$(cat "${MOUNT_DIR:-.}/token.txt")}
export ONEGATE_TOKEN HOME
{ mkdir -p "$home" && cd "$home"; } || fail "cannot write to $home"
trap '' HUP
run </dev/null >>"$log" 2>&1 9>start.lock &
