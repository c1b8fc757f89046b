BEGIN TRANSACTION;
CREATE TABLE jobs (
  number INTEGER PRIMARY KEY, id TEXT NOT NULL, detached INTEGER NOT NULL,
  name TEXT NOT NULL, user TEXT NOT NULL, type TEXT NOT NULL,
  state TEXT NOT NULL, reason TEXT NOT NULL, host TEXT NOT NULL,
  status INTEGER NOT NULL, attempts INTEGER NOT NULL,
  tasks INTEGER NOT NULL, running INTEGER NOT NULL,
  finished INTEGER NOT NULL, failed INTEGER NOT NULL,
  submitted_ms INTEGER NOT NULL, wait_ms INTEGER NOT NULL, run_ms INTEGER NOT NULL,
  cpu_us INTEGER NOT NULL, peak_bytes INTEGER NOT NULL, ended_ms INTEGER,
  held INTEGER NOT NULL, cancelled INTEGER NOT NULL, awaited TEXT NOT NULL);
INSERT INTO "jobs" VALUES(7,'7@a',1,'n''é','ann','gcc','running','why','b',3,2,3,1,0,1,1000,2,3,4,5,NULL,1,0,'+5@b 6@a');
CREATE TABLE plans (
  number INTEGER PRIMARY KEY, hosts TEXT NOT NULL, every_host INTEGER NOT NULL,
  slots INTEGER NOT NULL, queue TEXT NOT NULL, sweep TEXT NOT NULL,
  retries INTEGER NOT NULL, has_sequel INTEGER NOT NULL, work_bytes INTEGER NOT NULL,
  directory BLOB NOT NULL, stdout BLOB NOT NULL, stderr BLOB NOT NULL,
  shared INTEGER NOT NULL, device INTEGER NOT NULL, mount INTEGER NOT NULL,
  inode INTEGER NOT NULL);
INSERT INTO "plans" VALUES(7,'b',0,1,'q','1-5:2%2',4,1,9,X'2F64FF',X'6F2E2561',X'65',1,1,2,-3);
CREATE TABLE tasks (
  number INTEGER NOT NULL, ordinal INTEGER NOT NULL, label TEXT NOT NULL,
  state TEXT NOT NULL, reason TEXT NOT NULL, host TEXT NOT NULL, epoch INTEGER NOT NULL,
  status INTEGER NOT NULL, attempts INTEGER NOT NULL, run_ms INTEGER NOT NULL,
  cpu_us INTEGER NOT NULL, peak_bytes INTEGER NOT NULL,
  PRIMARY KEY (number, ordinal)) WITHOUT ROWID;
INSERT INTO "tasks" VALUES(7,0,'1','failed','no','b',-8,3,2,6,4,5);
INSERT INTO "tasks" VALUES(7,1,'3','running','','b',-8,-1,1,0,0,0);
CREATE TABLE works (
  number INTEGER PRIMARY KEY, argv BLOB NOT NULL, environment BLOB NOT NULL,
  script_shell BLOB NOT NULL, script BLOB NOT NULL, umask INTEGER NOT NULL,
  limit_ms INTEGER NOT NULL, sequel BLOB NOT NULL, home BLOB NOT NULL);
INSERT INTO "works" VALUES(7,X'78FF00',X'413D3100',X'2F62696E2F7368',X'00FF',18,60000,X'6563686F',X'2F68');
CREATE INDEX jobs_by_end ON jobs (ended_ms);
COMMIT;
PRAGMA user_version = 1;
