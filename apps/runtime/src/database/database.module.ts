import { PostgresModule } from '@interlock/postgres';
import { Module } from '@nestjs/common';
import { Database, SESSION_SETTINGS } from './database';

/** Only the store and the job queue import this, so all SQL is in those two. */
@Module({
  imports: [PostgresModule.forRoot({ session: SESSION_SETTINGS })],
  providers: [Database],
  exports: [Database],
})
export class DatabaseModule {}
