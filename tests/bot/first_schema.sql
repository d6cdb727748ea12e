-- A dump of a database that the first schema's code made, with the key 0123456789abcdef four times over.
BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'deadpan','create_tables','2027-01-02 13:45:35.770777+00:00');
CREATE TABLE "consent" (
   "chat" TEXT,
   "member" TEXT,
   "agreed" INTEGER,
   PRIMARY KEY ("chat", "member")
);
INSERT INTO "consent" VALUES('telegram:-1','010b6262d0220bf98c86b8625157bb708bd2de607f36903f41bd5c85755b5dc7',1);
INSERT INTO "consent" VALUES('telegram:31415926535','e6637017c179c97f29ad75c0676108e33e1f68947c905c2db751b0580e1eb86c',0);
CREATE TABLE "counts" (
   "chat" TEXT,
   "feature" TEXT,
   "count" INTEGER,
   PRIMARY KEY ("chat", "feature")
);
INSERT INTO "counts" VALUES('telegram:31415926535','roast',1);
CREATE TABLE "key_check" (
   "digest" TEXT PRIMARY KEY
);
INSERT INTO "key_check" VALUES('af92763ead15b7d27bca7d70e9271a0b6679353b44a62156d5d230b881159eda');
CREATE TABLE "settings" (
   "chat" TEXT PRIMARY KEY,
   "auto_tags" INTEGER,
   "auto_flag" INTEGER,
   "heat" TEXT
);
INSERT INTO "settings" VALUES('telegram:-1',0,1,'gentle');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
COMMIT;
