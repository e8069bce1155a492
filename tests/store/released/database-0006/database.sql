BEGIN TRANSACTION;
CREATE TABLE acceptances (
	run_id VARCHAR NOT NULL, 
	accepter VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	cause VARCHAR NOT NULL, 
	audit_hash VARCHAR NOT NULL, 
	PRIMARY KEY (run_id), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE audit_head (
	id INTEGER NOT NULL, 
	seq BIGINT NOT NULL, 
	hash TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit_head" VALUES(1,2,'c8489cca60c4acafa423151c46632b5a1dbc00bb6dff3e3783642836b1f5b487');
CREATE TABLE audit_log (
	seq BIGINT NOT NULL, 
	run_id TEXT, 
	line TEXT NOT NULL, 
	PRIMARY KEY (seq)
);
INSERT INTO "audit_log" VALUES(1,'d407c8927d554853','{"action":"scan","cause":"cujo scan","details":{"base":"1055f54fc583ff08032a372697a5246cc79cf3f4","head":"1f9e41e76e3b0c775b863679e139ffdb199598b1"},"hash":"9b54234c430549d39bec24be930d56661155bceb71bce0fcb97e59ff1d844b97","previous":"0000000000000000000000000000000000000000000000000000000000000000","principal":{"id":"0","kind":"operator","name":"root"},"repository":"/tmp/parcel","run_id":"d407c8927d554853","seq":1,"time":"2026-12-30T00:36:22.506+00:00","version":1}');
INSERT INTO "audit_log" VALUES(2,'d407c8927d554853','{"action":"verdict","cause":"cujo scan","details":{"base":"1055f54fc583ff08032a372697a5246cc79cf3f4","cujo_version":"0.1.0","head":"1f9e41e76e3b0c775b863679e139ffdb199598b1","observations_digest":"3dbcda05e93ebe3b98160f8e347bce91d91d04489ceb379e99c149faca9994d0","policy_digest":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","result_digest":"45b08c22a2ccd0317162ff1eb1b55f56414b14d04d81d66a60b0bc4846275722","rules":{"test-regression":1},"verdict":"block"},"hash":"c8489cca60c4acafa423151c46632b5a1dbc00bb6dff3e3783642836b1f5b487","previous":"9b54234c430549d39bec24be930d56661155bceb71bce0fcb97e59ff1d844b97","principal":{"id":"","kind":"cujo","name":"service"},"repository":"/tmp/parcel","run_id":"d407c8927d554853","seq":2,"time":"2026-12-30T00:36:22.516+00:00","version":1}');
CREATE TABLE grants (
	id VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	repository_id BIGINT NOT NULL, 
	host VARCHAR NOT NULL, 
	package VARCHAR, 
	policy_digest VARCHAR NOT NULL, 
	granter_kind VARCHAR NOT NULL, 
	granter VARCHAR NOT NULL, 
	granter_id VARCHAR NOT NULL, 
	cause VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	PRIMARY KEY (id)
);
CREATE TABLE model_days (
	day VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	PRIMARY KEY (day)
);
CREATE TABLE model_questions (
	id INTEGER NOT NULL, 
	repository VARCHAR NOT NULL, 
	asked_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE notices (
	run_id VARCHAR NOT NULL, 
	recipient VARCHAR NOT NULL, 
	sent VARCHAR NOT NULL, 
	message_id BIGINT, 
	pinged BOOLEAN NOT NULL, 
	PRIMARY KEY (run_id, recipient), 
	FOREIGN KEY(run_id) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE playbook_edits (
	id INTEGER NOT NULL, 
	repository VARCHAR NOT NULL, 
	run_id VARCHAR NOT NULL, 
	section VARCHAR NOT NULL, 
	replaces VARCHAR NOT NULL, 
	text VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE playbook_versions (
	repository VARCHAR NOT NULL, 
	number INTEGER NOT NULL, 
	review_notes VARCHAR NOT NULL, 
	probe_hints VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	reason VARCHAR NOT NULL, 
	created_at DATETIME NOT NULL, 
	PRIMARY KEY (repository, number)
);
CREATE TABLE runs (
	id VARCHAR NOT NULL, 
	kind VARCHAR(20) NOT NULL, 
	state VARCHAR(20) NOT NULL, 
	verdict VARCHAR(20), 
	error VARCHAR NOT NULL, 
	repository VARCHAR NOT NULL, 
	repository_id BIGINT, 
	installation_id BIGINT, 
	pull_number INTEGER, 
	branch VARCHAR NOT NULL, 
	base_branch VARCHAR NOT NULL, 
	default_branch VARCHAR NOT NULL, 
	title VARCHAR NOT NULL, 
	author VARCHAR NOT NULL, 
	head_sha VARCHAR NOT NULL, 
	base_sha VARCHAR NOT NULL, 
	policy_sha VARCHAR NOT NULL, 
	requested_by VARCHAR NOT NULL, 
	cause VARCHAR NOT NULL, 
	by_stranger BOOLEAN NOT NULL, 
	use_cache BOOLEAN NOT NULL, 
	starts INTEGER NOT NULL, 
	audit_hash VARCHAR NOT NULL, 
	pull_updated_at DATETIME, 
	created_at DATETIME NOT NULL, 
	started_at DATETIME, 
	finished_at DATETIME, 
	url VARCHAR NOT NULL, 
	check_id BIGINT, 
	check_url VARCHAR NOT NULL, 
	check_digest VARCHAR NOT NULL, 
	review_id BIGINT, 
	review_url VARCHAR NOT NULL, 
	tokens BIGINT NOT NULL, 
	result_json TEXT, 
	observations_zlib BLOB, trusted BOOLEAN DEFAULT 0 NOT NULL, alive_at DATETIME, uncovered_json TEXT, lost_access BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('d407c8927d554853','local','finished','block','','/tmp/parcel',NULL,NULL,NULL,'pr','','','','','1f9e41e76e3b0c775b863679e139ffdb199598b1','1055f54fc583ff08032a372697a5246cc79cf3f4','1055f54fc583ff08032a372697a5246cc79cf3f4','operator:root','cujo scan',0,1,0,'',NULL,'2026-12-30 00:36:21.340253','2026-12-30 00:36:21.340253','2026-12-30 00:36:22.511237','',NULL,'','',NULL,'',0,'{"schema_version":1,"run_id":"d407c8927d554853","verdict":"block","base":"1055f54fc583ff08032a372697a5246cc79cf3f4","head":"1f9e41e76e3b0c775b863679e139ffdb199598b1","mode":"enforce","policy_digest":"44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a","sandbox":"bubblewrap","seconds":1.17,"findings":[{"rule":"test-regression","severity":"critical","title":"tests/test_parcel.py::Grams::test_rounds passes on base and fails on head","package":null,"path":"tests/test_parcel.py","line":11,"evidence":["e1"],"detail":"Traceback (most recent call last):\n  File \"tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2","advice":"Fix the change or, if the new behaviour is meant, the test.","inconclusive":false,"host":null,"fingerprint":"66cdfb4f4809cf8b","cause":null,"woken_by":""}],"tests":{"base":{"passed":2,"failed":0,"skipped":0},"head":{"passed":1,"failed":1,"skipped":0},"regressions":["tests/test_parcel.py::Grams::test_rounds"],"flaky":[],"new_failing":[],"removed":[],"fixed":[],"new_skipped":[],"still_failing":[]},"dependencies":[],"evidence":[{"id":"e1","turn":"head","step":1,"kind":"test","target":"tests/test_parcel.py::Grams::test_rounds","detail":"Traceback (most recent call last):\n  File \"/home/builder/project/tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2","sensors":[],"process":null,"actor":"","stack":[],"count":1,"new":true}],"turns":[{"name":"base","side":"base","commit":"1055f54fc583ff08032a372697a5246cc79cf3f4","cached":false,"sensors":[{"name":"decoy","armed":true,"reason":""},{"name":"proxy","armed":true,"reason":""},{"name":"fsdiff","armed":true,"reason":""},{"name":"audit","armed":true,"reason":""},{"name":"kernel","armed":true,"reason":""}],"caps":[],"steps":[{"name":"uv venv","phase":"install","command":"uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3 && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","exit_code":0,"timed_out":false,"started":0.707,"seconds":0.208,"output":"","processes":[{"id":0,"parent":null,"command":"bash -c uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3 && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","count":1,"new":false},{"id":1,"parent":0,"command":"uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3","count":1,"new":false},{"id":2,"parent":1,"command":"ld-linux-x86-64.so.2","count":1,"new":false},{"id":3,"parent":1,"command":"ld-linux-x86-64.so.2 --version","count":1,"new":false},{"id":4,"parent":1,"command":"python3 -I -B -c import sys; sys.path = [__import__(\"os\").fsdecode(b\"~/.cache/uv/.tmpjOiHI0\")] + sys.path; from python.get_interpreter_info import main; main()","count":1,"new":false}],"files":[{"path":"~/.cache/uv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.cache/uv/.lock","change":"created","count":1,"process":1},{"path":"~/.cache/uv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.cache/uv/interpreter-v6/4e2b1352c7344d20/5b436869f653457c.msgpack","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.git","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.csh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.fish","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.nu","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.ps1","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.xsh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate_this.py","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/deactivate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/pydoc.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3.12","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/lib/python3.12/site-packages/project.pth","change":"created","count":1,"process":0},{"path":"~/.ci/python/root/venv/lib64","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/pyvenv.cfg","change":"created","count":1,"process":1}]},{"name":"unittest","phase":"test","command":"python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1\nexit ${failed:-0}","exit_code":0,"timed_out":false,"started":0.93,"seconds":0.078,"output":"..\n----------------------------------------------------------------------\nRan 2 tests in 0.000s\n\nOK","processes":[{"id":0,"parent":null,"command":"bash -c python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1 exit ${failed:-0}","count":1,"new":false},{"id":1,"parent":0,"command":"python -m unittest discover -s ./tests -t ./","count":1,"new":false}],"files":[{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/recorder.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/seeds.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/unittest_hook.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/unittest/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590982265937161-18.current","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590982265937161-18.jsonl","change":"created","count":1,"process":1},{"path":"__pycache__/parcel.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/test_parcel.cpython-312.pyc","change":"created","count":1,"process":1}]}]},{"name":"head","side":"head","commit":"1f9e41e76e3b0c775b863679e139ffdb199598b1","cached":false,"sensors":[{"name":"decoy","armed":true,"reason":""},{"name":"proxy","armed":true,"reason":""},{"name":"fsdiff","armed":true,"reason":""},{"name":"audit","armed":true,"reason":""},{"name":"kernel","armed":true,"reason":""}],"caps":[],"steps":[{"name":"uv venv","phase":"install","command":"uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3 && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","exit_code":0,"timed_out":false,"started":0.543,"seconds":0.133,"output":"","processes":[{"id":0,"parent":null,"command":"bash -c uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3 && printf ''%s\\n'' ~/project ~/.ci/python/hooks > $(echo ~/.ci/python/root/venv/lib/*/site-packages)/project.pth","count":1,"new":false},{"id":1,"parent":0,"command":"uv venv --quiet --no-project --clear ~/.ci/python/root/venv --python python3","count":1,"new":false},{"id":2,"parent":1,"command":"ld-linux-x86-64.so.2","count":1,"new":false},{"id":3,"parent":1,"command":"ld-linux-x86-64.so.2 --version","count":1,"new":false},{"id":4,"parent":1,"command":"python3 -I -B -c import sys; sys.path = [__import__(\"os\").fsdecode(b\"~/.cache/uv/.tmp0AC1rM\")] + sys.path; from python.get_interpreter_info import main; main()","count":1,"new":false}],"files":[{"path":"~/.cache/uv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.cache/uv/.lock","change":"created","count":1,"process":1},{"path":"~/.cache/uv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.cache/uv/interpreter-v6/4e2b1352c7344d20/5b436869f653457c.msgpack","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.git","change":"created","count":1,"process":1},{"path":"~/.cache/uv/sdists-v11/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/.gitignore","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/CACHEDIR.TAG","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.csh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.fish","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.nu","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.ps1","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate.xsh","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/activate_this.py","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/deactivate.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/pydoc.bat","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/bin/python3.12","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/lib/python3.12/site-packages/project.pth","change":"created","count":1,"process":0},{"path":"~/.ci/python/root/venv/lib64","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/venv/pyvenv.cfg","change":"created","count":1,"process":1}]},{"name":"unittest","phase":"test","command":"python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1\nexit ${failed:-0}","exit_code":1,"timed_out":false,"started":0.715,"seconds":0.181,"output":"F.\n======================================================================\nFAIL: test_rounds (tests.test_parcel.Grams.test_rounds)\n----------------------------------------------------------------------\nTraceback (most recent call last):\n  File \"tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2\n\n----------------------------------------------------------------------\nRan 2 tests in 0.001s\n\nFAILED (failures=1)","processes":[{"id":0,"parent":null,"command":"bash -c python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1 exit ${failed:-0}","count":1,"new":false},{"id":1,"parent":0,"command":"python -m unittest discover -s ./tests -t ./","count":1,"new":false}],"files":[{"path":"~/.ci/lines/pypi/__pycache__/sitecustomize.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/lines/pypi/rows","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/recorder.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/seeds.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/unittest_hook.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/hooks/unittest/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590982151940594-18.current","change":"created","count":1,"process":1},{"path":"~/.ci/python/root/results/1798590982151940594-18.jsonl","change":"created","count":1,"process":1},{"path":"__pycache__/parcel.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/__init__.cpython-312.pyc","change":"created","count":1,"process":1},{"path":"tests/__pycache__/test_parcel.cpython-312.pyc","change":"created","count":1,"process":1}]},{"name":"unittest (rerun)","phase":"test","command":"python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1\nexit ${failed:-0}","exit_code":1,"timed_out":false,"started":1.037,"seconds":0.089,"output":"F.\n======================================================================\nFAIL: test_rounds (tests.test_parcel.Grams.test_rounds)\n----------------------------------------------------------------------\nTraceback (most recent call last):\n  File \"tests/test_parcel.py\", line 11, in test_rounds\n    self.assertEqual(grams(0.0016), 2)\nAssertionError: 1 != 2\n\n----------------------------------------------------------------------\nRan 2 tests in 0.001s\n\nFAILED (failures=1)","processes":[{"id":0,"parent":null,"command":"bash -c python -m unittest discover -s ./tests -t ./ || [ $? = 5 ] || failed=1 exit ${failed:-0}","count":1,"new":false}],"files":[{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/__init__.cpython-312.pyc","change":"changed","count":1,"process":null},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/recorder.cpython-312.pyc","change":"changed","count":1,"process":null},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/seeds.cpython-312.pyc","change":"changed","count":1,"process":null},{"path":"~/.ci/python/hooks/ci_hooks/__pycache__/unittest_hook.cpython-312.pyc","change":"changed","count":1,"process":null},{"path":"~/.ci/python/hooks/unittest/__pycache__/__init__.cpython-312.pyc","change":"changed","count":1,"process":null},{"path":"~/.ci/python/root/results/1798590982383505324-21.current","change":"created","count":1,"process":null},{"path":"~/.ci/python/root/results/1798590982383505324-21.jsonl","change":"created","count":1,"process":null}]}]}],"not_checked":[],"environment":{"tools":{"python":"3.12.15"},"services":[],"from":[]},"coverage":{"changed_lines":1,"ran":1,"not_run":[]},"cause":null}',X'789CED5C6D73DBB811FE2B2827BDB35B89E2AB482A9376D25C7297693B377373DFA20C070441093105F00852B6EAF37FEF0224252A7112DB919437FA8304802076B1BB583CD8857C6DAC692999E0C6CC191965CD63961A3323F5AC80849113A4BEEF85BE6B8C8C044B6ACCAE8DAA2EB9FAE67805F5A679644896F66A44AC56AC82BA6DF97EE67B19F14337CBACD0721DEC06CE340AB0EF7853428288646EE6C13B4B9AE7420DBCA438AF96C6ECD5B5212997A254FC502236D009972B0AFC55654D815B8AA562DC306E46BDBE4529AEEEDA379329CBB23B76C6750A93BA5BDF0B5A729A7FA0F3EB9191E13AAF244CF4F50D08B0A285D4936E055BAFD19AF2350C512CB5E80DC66585F3BC952FE6E9AE171A8FFFA819ADE09B8B3148E00D25AA42728A4B34598A159D2435CB535A4E4CC226C5A65A0A3E2985A826EDFB4D136ABE5CF4C30FA82819AF32F4E35FE57CCE7F7C6B948EC67BC75E0A7121D13FD0A3334A96E20E3C4C72964CFE3691ACA2E302930BBCA0F2BCA3631660124A8085282B6525F48A553111CAEAAC91513190722C6A7894E15C82A825580C4F41A296E95841187A56E845F0E73A6E3832A067A13A1B5A98790E149496AE6F46DF8FF991BA31BE916299502969637FCA0180480B5C520E22E2759EEB2E8B12AFE0DD49C2F804D6F9528FBE58C33B465B1D13F8F8AE2C5289F152ADC35B59517EB182F71A2913512B79DA4A514AC6F64EC6D69E8045514D801B25E77ADD93B2AEB43EA195AE2EEDE4ABAB5AC250FAF8FC74F7A651B99946CE9F34276737277B6F4E20C9A937C9D371CE787D35BE0AA7E3A9674A613ABD097EA8D7A770E51E8D2B25C06E03FD140EBDF771A87565124C967442EA37A2D5E1D8356D475B48A7B51EBFF77867FC527DFCAB5BBB6CA5DC2B921BF9587D9805AE96E8097A15C7CD93383E9B1B42CE8D73135C1755EEF72C99BF63699A72BD9E98D5AA78F32BFBE5A5056FBC467FDF8EF91865A558B52BDB5CD02A86754DCBA2A4F009E54CA096951566FCB1FE3C3B7F9884A14CC1D83B5F97B1BCF5738A9177C6EA31BF60155B70516A40B3C47CA1F660023E546D153B025BF7D9AAF363C3E602583CE488CF9E3EFBE5F94F2F7F337F7FFAF34107EEE964BC9E4E3CEA24B6EB3B24703D2F75AC899F78EE349C46D9D4773D3F20E64A2E949B3C2813B043CA4A8ED7B6AD3572CCB10FA8ED5BF692E35338B821DC4243B90F4C2AB686114F41C34CF06174FE313A442398E3D3C9D88908F1FA24640A699F84CED569C416574B067BD4E698B4527A2AEB2E36A920C727D202C82353704F400210D2B1A8A8B3C48ECAFEA1E2AD53EEDDE85BF7A63FF58E35B962A3BE4C922DEE414121B3AB25AEA53E7B2B70B680EE9778D322B5FDF0082E7537CB0CAC40A1E546724DD7A5901DBE2B6959F35D1480F18BA5C869DBA026D5855738AB2A2AAB5E7CA5ADEE822BED0174BC425D6F0488810840FC682C9139514D128D2B28A23FFF44AFD0A37F025CF6D16B55CB3040CDF4893DE72A56811E5D370DB3B175F3D0488615848E1305BE0A6484A1EF07BD488669CEF9F8207F73FE1BE6C841CDEC184740D8B2E49CCFF9AFFF9EF3216472E890C9F1ECEC28F1897B6E0BDD8CB70DE3950A13EDD65F3757F548C2473B5F55AD74F53407BFFD38D184B0B829C471B1D1478638863203BEE3D824DD99DA76002D90C3FAD50F3050C2B22AA1FB676340529ACACF46BDB31AFDE8145C74043F8315E8E55452A976C1891D44A11F5911F8FFA91FB9813DB5C7766892BAD42BF4E484DF8057CC0F40B65DC27BE205AF43687E04E176C4B47B399546DF4F541BF2274FF681282A721F0CA29493555348773D2E585174E445015B6A9C0935FB2DEE32640D80572ABC536C0A3653852E9F054571D16DB8FDCC8C48945F57840D8D98605FDE3465685FF4536240A02DC62A91D62029BD8974006B4701F05D91D38A6EEBB8BF8D37AFEDE9A6D8CC663FC3DE276733DD5C821A52D97051D55201180C50406968054A693853DB7A630EB70D084F73C6A19F6D75DBED1D085F6A2D1C846EA0B5D8C03826784CCB5294ADF64F0D29DFD174B2897BA0B8B3B14A1432A6B8CC37DB36B21425DDDA6C671E378DEE5B4BB0B7E6DCC0B215400D6DA937CA2A57E282764F3408D15254F506D7A6B7A4BC75F336E5DDD67629EF2CA29E4D832975138B04819F8453771A44D476A32C4B133B8AFC284C54D46448790F29EFE3A4BC6DD7F1032BB43C5865B6E3F9FE90F21E52DE43CA7B48790F29EFE3A7BCADA7CFECF2BF43CA7B48790F29EF21E53DA4BC8794F790F21E52DE43CA7B48793F3458EB7B0F8FD67EE1296FFB63918CD0F6422708030BFEBC28F27A918C17E69C3F39C8DF9CBF78FAF23F33D48BEFA2333D55B31F40D5C158B3D7E9FC7001D2DF4B4C68023A46672BD02D2A2901088F08CE739463599DCFE61CA117204FF4F6F1633FC5B01FF19D1B23A442BEC8B6472AF0DA635E8D8790A47966AA3872593DFFA3C6F9993A87C93315A0B5A7E723E4C01C9FEAC770E27BAEC2C43364A3BF3C418E8ADE1E6AF6B784876D1D1E567A79FE133A53965497543EB1CF872B08C315846FF50A825AAAB0376E0AB69F7587AD93C0AE2156EC7FF44869E71EE9525CCAC3EE9BC39D8AE14EC5977BA7C2F6EDC8B3FCC83BF59D8A3DC2C39D8AAFFC4E4560FB0784E9E84CBF71FE55C1752B0CA369103A9182EBB61D45035C1FE0FA3704D7BF1B04FED96ECFEAC27B3C73732FE7F860EFC83C7C1CEF1D9981BB43BEC331F270D477081EDE83BFDCD0F52DDF75BCB163DF1BF81D92F6FDB09FA6FC2090629B967B879FCF347EEF9BB9F8D95D173CFCCDCFC6CD1AFD1B985F233230EE785B751B99F9026FAB0EF0F2BB8497EFB88B23DD1E1EDCC9E04E067732B893FBBB93BBFCE2E0BA83B9B10EC3378E0773FDCD050855B9A07604CCD3445CC1E0499D2439BD2C7161F48230B6692B84277246367B68ABA1A963486D390164DA955BC614F72AC2A3E33BCD1378595CC63D90B8D2A23028CF041802D0BEC4175B2F580991CBE6940F7A5D33D2C944DDBE6D9BABBAD8FEC8624B6C6A590AD1125A2863D80A72C16455323D084C25A55726E36B9CB3D4D8C1D86DD3EB0E41377E18A0A876143B07C0E9E55E8BF2042905E09A524E58C76A4EB3AA8970BDEA3DAF64BCFF40FDF4236E04DDF890C6627022A1730C8EA5FB9F89B24E406675BE1D3F933B80BCEBDEFDDEE483DD8B1C73AEEDE9DAB8604D14707B92071B901BD8B9563A36583068EAF0B8E28CC95862B5696D8D165AE07421EA1EAA5722D9C3F5A038560ABED2618DEBAD82BB6CDACC50B73B4CDB37DE51B9BAF2DA9E402EC1BAF84E268D6E730A95B8398828CBC860012DE3146FA4BEC19CE502578C2F9AEEB00C7623ABB346BBA8FE0F398B4079',1,'2026-12-30 00:36:22.510382','{}',0);
CREATE TABLE totals (
	metric VARCHAR NOT NULL, 
	label VARCHAR NOT NULL, 
	value DOUBLE NOT NULL, 
	PRIMARY KEY (metric, label)
);
CREATE TABLE watches (
	channel_id BIGINT NOT NULL, 
	repository VARCHAR NOT NULL, 
	server_id BIGINT NOT NULL, 
	only_trouble BOOLEAN NOT NULL, 
	PRIMARY KEY (channel_id, repository)
);
CREATE TABLE workers (
	id VARCHAR NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_runs_state ON runs (state);
CREATE INDEX ix_runs_created_at ON runs (created_at);
CREATE INDEX runs_by_target ON runs (repository, pull_number);
CREATE INDEX ix_audit_log_run_id ON audit_log (run_id);
CREATE INDEX ix_grants_repository_id ON grants (repository_id);
CREATE INDEX ix_playbook_edits_repository ON playbook_edits (repository);
CREATE INDEX runs_by_repository_id ON runs (repository_id, repository);
COMMIT;
